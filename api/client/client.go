// Package client calls Spawner's HTTP API, as an operator, a proxy or a game server.
package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/certificate"
)

// Config says where a controller is, and who calls it.
type Config struct {
	// URL may list several controllers, with commas between them. A call goes to the one that last answered.
	URL string
	// Pin is the key that the controller must have. Without it, the system's authorities vouch for it.
	Pin wire.Pin

	// An operator or proxy sets Network and Secret, and a game server or an administrator sets Token.
	Network domain.NetworkID
	Secret  string
	Token   string

	// Patience is how long a call is retried while the controller is unreachable
	// or unavailable. A retried call takes effect once.
	Patience time.Duration
	// Timeout is how long one attempt waits for its reply to begin, beyond any wait that it asks for. The default is 10 seconds.
	Timeout time.Duration
	// HTTP, if set, takes the place of Pin, and lets many clients share their connections.
	HTTP *http.Client
}

// FromEnvironment returns the configuration that Spawner gives a server that it starts.
func FromEnvironment() (Config, domain.InstanceID) {
	config := Config{URL: os.Getenv(domain.EnvURL), Pin: wire.Pin(os.Getenv(domain.EnvPin)), Token: os.Getenv(domain.EnvToken)}
	return config, domain.InstanceID(os.Getenv(domain.EnvInstanceID))
}

// Client is safe for concurrent use. Its errors wrap a [*wire.Error] if the controller answered.
type Client struct {
	config Config
	http   *http.Client
	urls   []string
	// urlIndex picks among the URLs, and moves on when one fails.
	urlIndex *atomic.Uint64
	once     bool
}

// New checks the configuration, and connects to nothing yet.
func New(config Config) (*Client, error) {
	var urls []string
	for address := range strings.SplitSeq(config.URL, ",") {
		address = strings.TrimRight(strings.TrimSpace(address), "/")
		if base, err := url.Parse(address); err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
			return nil, fmt.Errorf("%.200q is not a controller's URL: expected http://host:port or https://host:port", address)
		}
		urls = append(urls, address)
	}
	if err := config.Pin.Check(); err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, 10*time.Second)
	if config.HTTP == nil {
		config.HTTP = NewHTTPClient(config.Pin)
	}
	return &Client{config: config, http: config.HTTP, urls: urls, urlIndex: new(atomic.Uint64)}, nil
}

// NewHTTPClient returns a client that trusts the pin, and takes credentials nowhere else.
func NewHTTPClient(pin wire.Pin) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = certificate.ClientConfig(pin)
	transport.MaxIdleConnsPerHost = 64
	transport.ResponseHeaderTimeout = 5 * time.Minute // an upload is stored before its reply
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Close ends the connections that are idle.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// HasCode reports whether the controller answered with that code.
func HasCode(err error, code wire.ErrorCode) bool {
	reply, answered := errors.AsType[*wire.Error](err)
	return answered && reply.Code == code
}

// nothing is the body of a request or reply that has none.
type nothing struct{}

// path escapes each argument, so that no name can change the route.
func path(format string, arguments ...any) string {
	for n, argument := range arguments {
		arguments[n] = url.PathEscape(fmt.Sprint(argument))
	}
	return wire.Prefix + fmt.Sprintf(format, arguments...)
}

func get[Out any](ctx context.Context, c *Client, path string) (Out, error) {
	return call[Out](ctx, c, http.MethodGet, path, nothing{})
}

func post[In any](ctx context.Context, c *Client, path string, body In) error {
	_, err := call[nothing](ctx, c, http.MethodPost, path, body)
	return err
}

func call[Out, In any](ctx context.Context, c *Client, method, path string, in In) (out Out, err error) {
	r := request{method: method, path: path, timeout: c.config.Timeout}
	if _, bodiless := any(in).(nothing); !bodiless {
		if r.encoded, err = json.Marshal(in); err != nil {
			return out, err
		}
	}
	return exchange[Out](ctx, c, r)
}
