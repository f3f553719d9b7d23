package database

import (
	"fmt"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// checkTLS refuses a server on another machine for which TLS is optional, as it is unless
// the URL says otherwise. Whoever is on the way could turn it off, and read every key.
func checkTLS(config *pgconn.Config) error {
	encrypted := map[string]bool{}
	for _, attempt := range append([]*pgconn.FallbackConfig{{Host: config.Host, TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
		host, withTLS := attempt.Host, attempt.TLSConfig != nil
		local := strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
		if before, tried := encrypted[host]; tried && before != withTLS && !local {
			return fmt.Errorf("the database at %s would be reached without checking who answers, and it holds every key: "+
				"add sslmode=verify-full to its URL, or sslmode=disable on a network that you trust", host)
		}
		encrypted[host] = withTLS
	}
	return nil
}
