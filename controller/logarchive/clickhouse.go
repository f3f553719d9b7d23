// Package logarchive keeps the output of servers in ClickHouse, and searches it.
// Nothing else of Spawner's depends on it.
//
// It asks no more of the HTTP interface than version 18.16 has, which knows neither
// query parameters nor TTL. So values travel beside a query as a table of one
// row, and old lines go a partition at a time.
package logarchive

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"spawner/internal/plaintext"
)

const (
	// DefaultRetention is how long lines are kept.
	DefaultRetention = 30 * 24 * time.Hour

	requestTimeout = 20 * time.Second
	errorLimit     = 300
)

// A line that is sent twice has the same key, so ClickHouse keeps one in the end.
const createTable = `CREATE TABLE IF NOT EXISTS spawner_logs (
	scope String, day Date, time_ms Int64, instance_id String, name String, group_id String, host_id String, place Int64, line String
) ENGINE = ReplacingMergeTree PARTITION BY (scope, day) ORDER BY (scope, instance_id, host_id, place)`

// Archive is a database in ClickHouse. It is safe for concurrent use.
type Archive struct {
	// Retention is how long lines are kept at least. They go within a day after it.
	Retention time.Duration

	address  string
	user     *url.Userinfo
	database string
	client   *http.Client
	// prepared says that the table was there at the last request.
	prepared atomic.Bool
}

// Parse reads a URL, and makes no contact. Its error never repeats the URL, which may hold a password.
func Parse(text string) (*Archive, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" ||
		strings.ContainsAny(strings.Trim(u.Path, "/"), "/@") {
		return nil, errors.New("must look like http://[user:password@]host:8123[/database], or https://… for TLS")
	}
	return &Archive{
		Retention: DefaultRetention, address: u.Scheme + "://" + u.Host, user: u.User, database: cmp.Or(strings.Trim(u.Path, "/"), "default"),
		client: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

// statement is SQL that holds nobody's text, and the data that goes with it.
type statement struct {
	sql         string
	settings    url.Values
	contentType string
	data        []byte
}

// run makes the table first, unless the last request went well. It returns the whole answer.
func (a *Archive) run(ctx context.Context, s statement) (answer []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if !a.prepared.Load() {
		_, err = a.post(ctx, statement{sql: createTable})
	}
	if err == nil {
		answer, err = a.post(ctx, s)
	}
	if a.prepared.Store(err == nil); err != nil {
		return nil, fmt.Errorf("ClickHouse at %s: %w", a.address, err)
	}
	return answer, nil
}

func (a *Archive) post(ctx context.Context, s statement) ([]byte, error) {
	// Without wait_end_of_query, a failure could follow a status of 200.
	query := url.Values{
		"query": {s.sql}, "database": {a.database},
		"wait_end_of_query": {"1"}, "output_format_json_quote_64bit_integers": {"0"},
	}
	address := a.address + "/?" + query.Encode() + "&" + s.settings.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(s.data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", cmp.Or(s.contentType, "application/octet-stream"))
	if a.user != nil {
		password, _ := a.user.Password()
		request.SetBasicAuth(a.user.Username(), password)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which holds the whole query
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, errorLimit)) // the status is told without it
		return nil, fmt.Errorf("%s: %s", response.Status, plaintext.OneLine(string(reason)))
	}
	return io.ReadAll(response.Body)
}

// selectRows runs a SELECT whose columns are the fields of Row.
func selectRows[Row any](ctx context.Context, a *Archive, s statement) (rows []Row, _ error) {
	s.sql += " FORMAT JSONEachRow"
	answer, err := a.run(ctx, s)
	for line := range bytes.Lines(answer) {
		var row Row
		if err := json.Unmarshal(line, &row); err != nil {
			return nil, fmt.Errorf("ClickHouse at %s answered with something other than rows: %w", a.address, err)
		}
		rows = append(rows, row)
	}
	return rows, err
}
