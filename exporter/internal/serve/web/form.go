package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	authCookie   = "benchtail_pass"
	authLifetime = 12 * time.Hour
)

// A formGuard applies the API's access rules to the pages' forms. A form cannot
// set the Authorization header, which basic authentication may need anyway, so the
// token comes in a form field. The browser then gets a signed cookie, which is
// valid only for the forms and reveals nothing about the token.
type formGuard struct {
	Access
	key []byte
}

func newFormGuard(a Access) formGuard { return formGuard{a, []byte(rand.Text())} }

// refuse implements the Guard of the pages' Site.
func (g formGuard) refuse(w http.ResponseWriter, r *http.Request) (reason string, wantsToken bool) {
	status, reason := g.refuseChange(r)
	if status != http.StatusUnauthorized {
		return reason, false
	}
	switch given := strings.TrimSpace(r.PostFormValue("token")); {
	case isToken(given, g.Token):
		// With no Path, the cookie applies to the folder of the form's URL, whatever
		// prefix a proxy has added.
		http.SetCookie(w, &http.Cookie{
			Name: authCookie, Value: g.cookieValue(time.Now().Add(authLifetime).Unix()), MaxAge: int(authLifetime.Seconds()),
			HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
		})
		return "", false
	case g.hasAuthCookie(r, time.Now()):
		return "", false
	case isToken(given, g.UploadToken):
		return "this token may only upload", true
	}
	return "the token is missing or wrong", true
}

func (g formGuard) cookieValue(until int64) string {
	mac := hmac.New(sha256.New, g.key)
	fmt.Fprint(mac, until)
	return fmt.Sprintf("%d.%x", until, mac.Sum(nil))
}

func (g formGuard) hasAuthCookie(r *http.Request, now time.Time) bool {
	for _, cookie := range r.CookiesNamed(authCookie) {
		date, _, _ := strings.Cut(cookie.Value, ".")
		if until, err := strconv.ParseInt(date, 10, 64); err == nil && now.Unix() < until && isToken(cookie.Value, g.cookieValue(until)) {
			return true
		}
	}
	return false
}
