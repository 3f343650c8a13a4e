# Build from the repository's root: docker build -f deploy/Dockerfile .
FROM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /benchtail ./cmd/benchtail

# Git gives the order of commits, and tini reaps the processes that it leaves
# behind. Alpine brings the wget that the health check needs.
FROM alpine:3.22.2
RUN apk add --no-cache ca-certificates git openssh-client tini
COPY --from=build /benchtail /bin/benchtail
RUN mkdir /data /drops && chown 65534:65534 /data /drops
USER 65534:65534
VOLUME /data
EXPOSE 9877
HEALTHCHECK --interval=10s --start-period=1m CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:9877/-/ready"]
ENTRYPOINT ["/sbin/tini", "--", "/bin/benchtail"]
CMD ["serve", "--drops", "/drops", "--data", "/data", "--listen", "0.0.0.0:9877"]
