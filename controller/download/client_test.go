package download

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoProxyDialsInTheClientsStead(t *testing.T) {
	assert.Nil(t, newClient(nil).Transport.(*http.Transport).Proxy)
}

func TestARedirectCannotDropTLS(t *testing.T) {
	plain := httptest.NewRequest(http.MethodGet, "http://example.com", nil)
	secure := httptest.NewRequest(http.MethodGet, "https://example.com", nil)
	follow := newClient(nil).CheckRedirect
	assert.NoError(t, follow(secure, []*http.Request{plain}))
	assert.EqualError(t, follow(plain, []*http.Request{plain, secure}), "the site redirects from https to http")
}
