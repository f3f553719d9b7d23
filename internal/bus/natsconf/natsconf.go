// Package natsconf writes the configuration of a NATS server that is not embedded.
// All of its credentials derive from one key, so it needs no controller or database.
package natsconf

import (
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/nats-io/nkeys"

	"spawner/internal/auth"
)

// What the servers and the controllers must agree on.
const (
	// Account holds controllers, hosts and streams.
	Account        = "SPAWNER"
	ControllerUser = "controller"
	// SystemUser can list connections and end them.
	SystemUser = "system"
	// AuthTimeout is generous, since a whole fleet may return at once.
	AuthTimeout = 10 * time.Second
	// Replicas is how many members of a cluster hold each stream.
	Replicas = 3
)

// Config describes one NATS server, alone or as a member of a cluster.
type Config struct {
	// Key comes from the secret that the controllers are given too.
	Key auth.Key
	// Name must differ from member to member, and stay the same for life.
	Name string
	// Listen is the host:port for controllers and agents.
	Listen   string
	StoreDir string

	// Members is the host:port of every member, this one included. A lone server has none.
	Members []string
	// ClusterListen is the host:port for other members.
	ClusterListen string

	// The files are named as the server will find them. Members need CAFile to know each other.
	CertFile, KeyFile, CAFile string
	// Plaintext permits an address that other machines can reach without TLS.
	Plaintext bool
}

//go:embed server.conf.tmpl
var layout string

var (
	serverTemplate = template.Must(template.New("").Funcs(template.FuncMap{"quote": quote}).Parse(layout))

	namePattern = regexp.MustCompile(`^[\w-]{1,63}$`)
	hostPattern = regexp.MustCompile(`^[\w.:-]*$`)
	escaper     = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
)

func quote(text string) string { return `"` + escaper.Replace(text) + `"` }

// Issuer returns the key pair that signs admissions.
func Issuer(key auth.Key) (nkeys.KeyPair, string, error) {
	pair, err := nkeys.FromRawSeed(nkeys.PrefixByteAccount, key.BusIssuerSeed())
	if err != nil {
		return nil, "", fmt.Errorf("derive the issuer of admissions: %w", err)
	}
	public, err := pair.PublicKey()
	return pair, public, err
}

// Render returns the text of the server's configuration file, which holds passwords.
func (s Config) Render() (string, error) {
	if err := s.check(); err != nil {
		return "", err
	}
	_, issuer, err := Issuer(s.Key)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = serverTemplate.Execute(&text, struct {
		Config
		Issuer, Account, ControllerUser, SystemUser string
		AuthTimeout                                 float64
	}{Config: s, Issuer: issuer, Account: Account, ControllerUser: ControllerUser, SystemUser: SystemUser, AuthTimeout: AuthTimeout.Seconds()})
	return text.String(), err
}

func (s Config) check() error {
	clustered, secured := len(s.Members) > 0, s.CertFile != ""
	switch {
	case !namePattern.MatchString(s.Name):
		return fmt.Errorf("--name must be 1 to 63 letters, digits, dashes or underscores, and each member's own, not %.80q", s.Name)
	case s.StoreDir == "":
		return errors.New("--store-dir cannot be empty")
	case clustered && len(slices.Compact(slices.Sorted(slices.Values(s.Members)))) < max(Replicas, len(s.Members)):
		return fmt.Errorf("--routes must list each member once, this one included, and at least %d: fewer cannot outlast the loss of one",
			Replicas)
	case secured != (s.KeyFile != "") || !secured && s.CAFile != "":
		return errors.New("TLS needs both --nats-cert and --nats-key")
	case secured && s.Plaintext:
		return errors.New("--no-tls contradicts --nats-cert")
	case secured && clustered && s.CAFile == "":
		return errors.New("members of a cluster need --nats-ca to check each other's certificates")
	}
	for _, member := range s.Members {
		if host, err := hostOf("--routes", member); err != nil {
			return err
		} else if host == "" {
			return fmt.Errorf("--routes: %q names no host", member)
		}
	}
	if err := s.checkListener("--nats-listen", s.Listen); err != nil || !clustered {
		return err
	}
	return s.checkListener("--cluster-listen", s.ClusterListen)
}

func (s Config) checkListener(flag, address string) error {
	host, err := hostOf(flag, address)
	if ip, _ := netip.ParseAddr(host); err != nil || s.CertFile != "" || s.Plaintext || ip.IsLoopback() || host == "localhost" {
		return err
	}
	return fmt.Errorf("other machines can reach %s %s, and passwords would travel in the clear: "+
		"give --nats-cert and --nats-key, or --no-tls on a network that you trust", flag, address)
}

func hostOf(flag, address string) (string, error) {
	host, portText, err := net.SplitHostPort(address)
	if port, portErr := strconv.ParseUint(portText, 10, 16); err != nil || portErr != nil || port == 0 || !hostPattern.MatchString(host) {
		return "", fmt.Errorf("%s: %.200q is not host:port", flag, address)
	}
	return host, nil
}
