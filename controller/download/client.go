package download

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"syscall"
	"time"

	"spawner/domain"
	"spawner/internal/version"
)

const (
	redirectLimit = 5
	// listingLimit leaves room for thousands of versions with their changelogs.
	listingLimit = 32 * domain.MiB
)

// newClient judges each address as it is dialled, which neither a redirect nor
// a name server can get round. It uses no proxy, which would dial in its stead.
func newClient(allowance Allowance) *http.Client {
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !allowance.Permits(target.Addr()) {
			return permanent("%s is not a public address, and the controller's --allow-downloads-from does not list it", target.Addr())
		}
		return nil
	}}
	return &http.Client{
		Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: 256 << 10},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			next.Header.Del("Referer") // the first URL may hold a token
			switch {
			case len(via) > redirectLimit:
				return permanent("the site redirects more than %d times", redirectLimit)
			case next.URL.Scheme != "https" && next.URL.Scheme != via[len(via)-1].URL.Scheme:
				return permanent("the site redirects from %s to %.20s", via[len(via)-1].URL.Scheme, next.URL.Scheme)
			}
			return nil
		},
	}
}

func permanent(format string, arguments ...any) *domain.DownloadError {
	return &domain.DownloadError{Cause: fmt.Sprintf(format, arguments...), Permanent: true}
}

func temporary(format string, arguments ...any) *domain.DownloadError {
	return &domain.DownloadError{Cause: fmt.Sprintf(format, arguments...)}
}

// statusError is an answer other than 200.
type statusError struct {
	*domain.DownloadError
	status int
}

func (e statusError) Unwrap() error { return e.DownloadError }

// get copies a body of at most limit bytes. What is the site's fault is a [domain.DownloadError].
func (f *Fetcher) get(ctx context.Context, address string, limit domain.Bytes, to io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(f.config.StallTimeout, func() { cancel(temporary("nothing arrived for %s", f.config.StallTimeout)) })
	defer stalled.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return permanent("%.200q is not a URL", address)
	}
	request.Header.Set("User-Agent", version.UserAgentOf(f.config.Contact))
	response, err := f.client.Do(request)
	if err != nil {
		return explain(ctx, request.URL, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return refusal(response)
	}

	buffer := make([]byte, 64<<10)
	for size := int64(0); err == nil; {
		var n int
		n, err = response.Body.Read(buffer)
		if size += int64(n); max(size, response.ContentLength) > int64(limit) {
			return permanent("it is larger than the limit of %s", limit)
		}
		stalled.Reset(f.config.StallTimeout)
		if _, err := to.Write(buffer[:n]); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return explain(ctx, response.Request.URL, err)
}

// ask reads what a site's API answers, and fails with absent if that is 404.
func ask[T any](ctx context.Context, f *Fetcher, address string, absent error) (answer T, _ error) {
	var body bytes.Buffer
	err := f.get(ctx, address, listingLimit, &body)
	switch refused, _ := errors.AsType[statusError](err); {
	case refused.status == http.StatusNotFound:
		return answer, absent
	case refused.status == http.StatusForbidden && f.config.Contact == "":
		return answer, permanent("%s; if it wants to know who asks, give the controller --download-contact", refused.Cause)
	case err != nil:
		return answer, err
	case json.Unmarshal(body.Bytes(), &answer) != nil:
		return answer, temporary("the site's answer is not a list of versions or builds")
	}
	return answer, nil
}

// explain names only the host, since the URL of a redirect may be signed.
func explain(ctx context.Context, address *url.URL, err error) error {
	err = cmp.Or(context.Cause(ctx), err)
	if failure, explained := errors.AsType[*domain.DownloadError](err); explained {
		return failure
	}
	if wrapper, wrapped := errors.AsType[*url.Error](err); wrapped {
		err = wrapper.Err
	}
	failure := temporary("the request to %s failed: %v", address.Host, err)
	_, failure.Permanent = errors.AsType[*tls.CertificateVerificationError](err)
	return failure
}

func refusal(response *http.Response) error {
	status := response.StatusCode
	failure := permanent("%s answers %d %s", response.Request.URL.Host, status, http.StatusText(status))
	if status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests {
		failure.Permanent = false
		wait := response.Header.Get("Retry-After")
		if status == http.StatusTooManyRequests {
			wait = cmp.Or(wait, response.Header.Get("X-Ratelimit-Reset")) // Modrinth's
		}
		if seconds, err := strconv.ParseUint(wait, 10, 31); err == nil {
			failure.Wait = domain.Duration(seconds) * domain.Second
		}
	}
	return statusError{failure, status}
}
