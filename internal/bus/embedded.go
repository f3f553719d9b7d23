package bus

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"spawner/internal/auth"
	"spawner/internal/bus/natsconf"
)

// EmbeddedConfig describes an embedded server.
type EmbeddedConfig struct {
	// Dir holds the JetStream store, which may be deleted at any restart.
	Dir string
	// Listen is the host:port for agents in other processes; port 0 takes a free
	// one. If it is empty, the server opens no socket.
	Listen string
	// TLS, if set, is mandatory for every client on that socket.
	TLS *tls.Config
	Key auth.Key
	// Admit decides which hosts may connect. Without it, none may.
	Admit  Admit
	Logger *slog.Logger
}

// Embedded is a NATS server with JetStream inside this process. It admits the
// controller, and each host to its own subjects only.
type Embedded struct {
	evictor
	config    EmbeddedConfig
	nats      *server.Server
	store     server.JetStreamConfig
	log       *serverLog
	admission *nats.Conn
}

// StartEmbedded returns once the server accepts connections.
func StartEmbedded(config EmbeddedConfig) (*Embedded, error) {
	s := &Embedded{config: config}
	s.connections = s
	admission, err := newAdmission(config.Key, config.Admit, s, config.Logger)
	if err != nil {
		return nil, err
	}
	options, err := serverOptions(config, admission.issuerKey)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the NATS directory: %w", err)
	}

	if err := s.boot(options); err != nil {
		if err := s.bootAfresh(options, err); err != nil {
			return nil, fmt.Errorf("start NATS: %w", err)
		}
	}
	s.store = *s.nats.JetStreamConfig()
	s.store.StoreDir = config.Dir
	if err := s.open(admission); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func serverOptions(config EmbeddedConfig, issuer string) (*server.Options, error) {
	options := &server.Options{
		ServerName: "spawner",
		NoSigs:     true,
		DontListen: true, // until callouts are answered
		JetStream:  true,
		StoreDir:   config.Dir,
		// Each stream has its own limit. By default they would all have to fit on the disk as it was at the start.
		JetStreamMaxStore:      1 << 50,
		DisableJetStreamBanner: true,
		Users:                  []*server.User{{Username: natsconf.ControllerUser, Password: config.Key.ControllerPassword()}},
		AuthCallout:            &server.AuthCallout{Issuer: issuer, AuthUsers: []string{natsconf.ControllerUser}},
		AuthTimeout:            natsconf.AuthTimeout.Seconds(),
		// As in a cluster. A connection that has died would otherwise share its host's orders for minutes.
		PingInterval: 3 * time.Second,
		MaxPingsOut:  3,
		// A host's right to acknowledge is written for the first format of ack subject.
		FeatureFlags: map[string]bool{server.FeatureFlagJsAckFormatV2: false},
	}
	if config.Listen == "" {
		return options, nil
	}
	host, portText, err := net.SplitHostPort(config.Listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("NATS cannot listen on %q: expected host:port", config.Listen)
	}
	options.Host, options.Port = host, cmp.Or(int(port), server.RANDOM_PORT)
	options.TLSConfig, options.TLSTimeout = config.TLS, options.AuthTimeout
	return options, nil
}

// boot starts the server and checks that its whole store was recovered.
func (s *Embedded) boot(options *server.Options) (err error) {
	if s.nats, err = server.NewServer(options.Clone()); err != nil {
		return err
	}
	s.log = &serverLog{logger: s.config.Logger.With("component", "nats")}
	s.nats.SetLogger(s.log, false, false)
	s.nats.Start()

	err = s.log.fatalError()
	if err == nil && !s.nats.ReadyForConnections(time.Minute) {
		err = errors.New("the server did not become ready")
	}
	if err == nil {
		err = s.CheckStore()
	}
	if err != nil {
		s.Close()
	}
	return err
}

// bootAfresh sets aside a store that did not open, in place of any earlier such. It
// holds the output of servers, so it is put back if it proves not to be the cause.
func (s *Embedded) bootAfresh(options *server.Options, cause error) error {
	store, aside, err := s.setStoreAside()
	if err != nil {
		return errors.Join(cause, err)
	}
	if err := s.boot(options); err != nil {
		return errors.Join(err, os.RemoveAll(store), os.Rename(aside, store))
	}
	s.config.Logger.Warn("set aside the JetStream store, which holds only copies and the output of servers", "path", aside, "error", cause)
	return nil
}

// open answers callouts and only then listens, so that no returning agent is turned away.
func (s *Embedded) open(admission *admission) (err error) {
	if s.admission, err = s.Connect(); err != nil {
		return err
	}
	if err := admission.serve(s.admission); err != nil {
		return fmt.Errorf("answer auth callouts: %w", err)
	}
	if s.config.Listen == "" {
		return nil
	}
	listening := make(chan struct{})
	go s.nats.AcceptLoop(listening)
	<-listening
	if err := s.log.fatalError(); err != nil {
		return fmt.Errorf("start NATS: %w", err)
	}
	return nil
}

// Connect implements [Broker], and uses no socket.
func (s *Embedded) Connect() (*nats.Conn, error) {
	return connect("", s.config.Logger, nats.Name("spawner controller"), nats.InProcessServer(s.nats),
		nats.UserInfo(natsconf.ControllerUser, s.config.Key.ControllerPassword()))
}

// MayBeHeard implements [Broker].
func (s *Embedded) MayBeHeard(subject string) bool {
	return s.nats.GlobalAccount().SubscriptionInterest(subject)
}

func (s *Embedded) list(options server.ConnzOptions) ([]*server.Connz, error) {
	found, err := s.nats.Connz(&options)
	if err != nil {
		return nil, err
	}
	return []*server.Connz{found}, nil
}

func (s *Embedded) closeConnection(whom client) error {
	_ = s.nats.DisconnectClientByID(whom.id) // It fails only if that one has ended.
	return nil
}

// URL returns the address on which the server listens, or "" if it does not.
func (s *Embedded) URL() string {
	address := s.nats.Addr()
	if address == nil {
		return ""
	}
	return "nats://" + address.String()
}

// Close stops the server and waits for it.
func (s *Embedded) Close() {
	s.admission.Close()
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}

// serverLog passes the server's warnings to slog, and keeps a fatal error for
// the caller where the server's own logger would exit.
type serverLog struct {
	logger *slog.Logger
	fatal  atomic.Pointer[error]
}

func (*serverLog) Tracef(string, ...any)  {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Noticef(string, ...any) {}

func (l *serverLog) Warnf(format string, args ...any) {
	// The controller's password is derived, not kept in a file, so hashing it would protect nothing.
	if format != "Plaintext passwords detected, use nkeys or bcrypt" {
		l.logger.Warn(fmt.Sprintf(format, args...))
	}
}

func (l *serverLog) Errorf(format string, args ...any) { l.logger.Error(fmt.Sprintf(format, args...)) }

func (l *serverLog) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	l.fatal.CompareAndSwap(nil, new(fmt.Errorf(format, args...)))
}

func (l *serverLog) fatalError() error {
	if err := l.fatal.Load(); err != nil {
		return *err
	}
	return nil
}
