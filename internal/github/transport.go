package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/go-retryablehttp"
)

const (
	apiTimeout      = 30 * time.Second // per try; GitHub itself gives up after 10
	downloadTimeout = 5 * time.Minute
	retries         = 3
	longestWait     = time.Minute
	maxRedirects    = 5
	maxAnswerBytes  = 64 << 20
)

// meter counts requests and notes GitHub's clock and rate limit.
// It reads each answer in full, so that one cut short is tried again.
type meter struct {
	next         http.RoundTripper
	requests     atomic.Int64
	freeRequests atomic.Int64
	date         atomic.Pointer[time.Time]
	rate         atomic.Pointer[Rate]
}

func (m *meter) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	response, err := m.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusNotModified {
		m.freeRequests.Add(1)
	} else {
		m.requests.Add(1)
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := readAtMost(response.Body, maxAnswerBytes)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		m.date.Store(&date)
	}
	var rate Rate
	numbers := response.Header.Get("X-RateLimit-Limit") + " " + response.Header.Get("X-RateLimit-Remaining")
	if _, err := fmt.Sscan(numbers, &rate.Limit, &rate.Remaining); err == nil {
		m.rate.Store(&rate)
	}
	whole := *response
	whole.Body = inMemory(body)
	whole.Request = request
	return &whole, nil
}

// memoryBody is a body that has been read in full, and so can be remembered without a copy.
type memoryBody struct {
	io.ReadCloser
	data []byte
}

func inMemory(data []byte) memoryBody { return memoryBody{io.NopCloser(bytes.NewReader(data)), data} }

// readBody returns all of a body of which nothing has been read.
func readBody(body io.Reader) ([]byte, error) {
	if whole, found := body.(memoryBody); found {
		return whole.data, nil
	}
	return io.ReadAll(body)
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge(limit)
	}
	return data, err
}

func tooLarge(limit int64) error {
	return fmt.Errorf("%w: the limit is %s", ErrTooLarge, humanize.IBytes(uint64(limit)))
}

// followRenames follows the redirects of a renamed repository and no others, as the token would travel along.
func followRenames(next *http.Request, via []*http.Request) error {
	first := via[0]
	sameCall := next.URL.Scheme == first.URL.Scheme && next.URL.Host == first.URL.Host && next.Method == first.Method
	if !sameCall || next.Response.StatusCode == http.StatusFound || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// retryPolicy always repeats a request that a short rate limit refused, and after an outage only a harmless one.
type retryPolicy struct {
	harmless bool
	sleep    func(time.Duration)
}

func (p retryPolicy) around(try *http.Client) *http.Client {
	return &http.Client{
		// try has followed every redirect that may be followed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &retryablehttp.RoundTripper{Client: &retryablehttp.Client{
			HTTPClient:   try,
			RetryMax:     retries,
			CheckRetry:   p.shouldRetry,
			Backoff:      p.backoff,
			ErrorHandler: retryablehttp.PassthroughErrorHandler,
		}},
	}
}

func (p retryPolicy) shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if err == nil {
		if wait, limited := rateLimitWait(response); limited {
			return wait <= longestWait, nil
		}
	}
	if !p.harmless || errors.Is(err, ErrTooLarge) {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

func (p retryPolicy) backoff(_, _ time.Duration, try int, response *http.Response) time.Duration {
	wait := time.Second << try
	if response != nil {
		if response.StatusCode < http.StatusInternalServerError { // only a rate limit gets here
			wait, _ = rateLimitWait(response)
		} else if asked, found := retryAfter(response); found {
			wait = min(asked, longestWait)
		}
	}
	if p.sleep != nil {
		p.sleep(wait)
		return 0
	}
	return wait
}

func retryAfter(response *http.Response) (time.Duration, bool) {
	seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
	return time.Duration(seconds) * time.Second, err == nil
}
