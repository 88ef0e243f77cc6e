package remote

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// Origin is the scheme, host and port of u: the unit that credentials belong to.
func Origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}

// IsLoopback reports whether host, with or without a port, is this machine.
func IsLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}

// Redact returns a URL without its user, password and query, any of which may be a token.
func Redact(address string) string {
	scheme, rest, ok := strings.Cut(address, "://")
	if !ok {
		return address
	}
	u, err := url.Parse(address)
	switch {
	case err != nil:
		// An unescaped password may hold any character, so everything up to the last @ goes.
		rest = rest[strings.LastIndex(rest, "@")+1:]
	case u.User != nil:
		authority := rest[:strings.IndexAny(rest+"/", "/?#")]
		rest = rest[strings.LastIndex(authority, "@")+1:]
	}
	rest, _, _ = strings.Cut(rest, "?")
	return scheme + "://" + rest
}
