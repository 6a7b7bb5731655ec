package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// apiCall describes one request. Its answer is decoded into a type of our own, which names only the fields that
// are used. go-github's types name every field, and fail as a whole when one has a type that they do not expect.
// A wire type adds the fields that need converting.
type apiCall struct {
	method string // default GET
	path   string // escaped; relative to the repository, or with a leading slash to the API
	query  query
	body   any
	once   bool // not harmless to repeat

	needs  permission
	action string // completes "cannot ..."
}

// query holds the parameters of a request. Empty ones are left out.
type query map[string]string

// do makes a call, and decodes its answer unless that is nil. The response is nil if none came.
func (c *Client) do(ctx context.Context, call apiCall, answer any) (*gh.Response, error) {
	transport := c.repeating
	if call.once {
		transport = c.single
	}
	// A new one for each call, because go-github remembers rate limits and enforces them by this machine's clock.
	library := gh.NewClient(transport)
	library.BaseURL, library.UserAgent = c.base, "shardline"
	request, err := library.NewRequest(cmp.Or(call.method, http.MethodGet), c.address(call), call.body)
	if err != nil {
		return nil, call.failed(err)
	}
	response, err := library.Do(ctx, request, answer)
	switch {
	case response == nil:
		return nil, call.failed(err)
	case response.StatusCode == http.StatusAccepted: // which go-github takes for an error
		return response, nil
	case response.StatusCode >= http.StatusMultipleChoices:
		message := messageOf(response.Response)
		cause := causeOf(response.Response, message, call.needs)
		return response, &Error{call.action, cause, response.StatusCode, message}
	}
	return response, call.failed(err)
}

// write makes a call whose answer is not used.
func (c *Client) write(ctx context.Context, call apiCall) error {
	_, err := c.do(ctx, call, nil)
	return err
}

// fetch makes a call and converts its answer. For a list, see paged.
func fetch[Wire, T any](ctx context.Context, c *Client, call apiCall, convert func(Wire) T) (T, error) {
	var answer Wire
	if _, err := c.do(ctx, call, &answer); err != nil {
		return *new(T), err
	}
	return convert(answer), nil
}

// asIs is the conversion for a type that is decoded as it is.
func asIs[T any](value T) T { return value }

func (c *Client) address(call apiCall) string {
	address, absolute := strings.CutPrefix(call.path, "/")
	if !absolute {
		address = strings.TrimSuffix("repos/"+c.FullName()+"/"+call.path, "/")
	}
	values := url.Values{}
	for name, value := range call.query {
		if value != "" {
			values.Set(name, value)
		}
	}
	return strings.TrimSuffix(address+"?"+values.Encode(), "?")
}

// timeText writes a time for a query. The zero time is empty.
func timeText(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.UTC().Format(time.RFC3339)
}
