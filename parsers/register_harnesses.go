package parsers

import (
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/bmf"
	"github.com/benchtail/benchtail/parsers/internal/catch2"
	"github.com/benchtail/benchtail/parsers/internal/dotnet"
	"github.com/benchtail/benchtail/parsers/internal/gab"
	"github.com/benchtail/benchtail/parsers/internal/hyperfine"
	"github.com/benchtail/benchtail/parsers/internal/jmh"
	"github.com/benchtail/benchtail/parsers/internal/pytest"
)

func init() {
	// These have markers, so they go before the formats that a log line can fit.
	// The script of gab is first, as its entries look like documents of their own.
	formats = slices.Insert(formats, 0,
		gab.Format, hyperfine.JSON, hyperfine.CSV, pytest.Format, jmh.JSON, jmh.CSV, dotnet.Format,
		catch2.XML, catch2.Console, catch2.JSON, bmf.Format)
}
