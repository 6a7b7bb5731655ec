package github

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// RateLimitError is the cause of a call that either rate limit refused. Such a call had no effect.
type RateLimitError struct {
	Reset time.Time // when to try again, by GitHub's clock
}

func (e *RateLimitError) Error() string {
	return "GitHub's rate limit is used up until " + e.Reset.UTC().Format("15:04:05 MST")
}

// Rate is the state of the primary rate limit.
type Rate struct{ Limit, Remaining int }

// Rate returns what the latest answer said of the primary rate limit. It is zero on a server that has none.
func (c *Client) Rate() Rate { return *cmp.Or(c.meter.rate.Load(), &Rate{}) }

// rateLimitWait reports whether an answer is a rate limit's, and how long GitHub wants us to wait then.
func rateLimitWait(response *http.Response) (wait time.Duration, limited bool) {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	if wait, found := retryAfter(response); found {
		return wait, true
	}
	reset, err := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64)
	if err == nil && response.Header.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Unix(reset, 0).Sub(dateOf(response)), time.Second), true
	}
	return time.Minute, response.StatusCode == http.StatusTooManyRequests ||
		strings.Contains(messageOf(response), "rate limit")
}

func dateOf(response *http.Response) time.Time {
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		return date
	}
	return time.Now()
}
