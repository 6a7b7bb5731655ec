package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const hourlyLimit = 5000

// Request is a request to the API. Downloads from the other host are none.
type Request struct {
	Method string
	Path   string // unescaped, after the repository: /actions/runs/7/rerun
	Query  string // as sent
	Body   string
	Status int // of the answer
}

func (r Request) String() string { return strings.TrimSuffix(r.Method+" "+r.Path+"?"+r.Query, "?") }

// Matches reports whether each word of a pattern occurs in the request's method, path or query, as in "POST /rerun-failed-jobs"
// or "/actions/runs? &page=2". A word that ends in $ must end the path: "POST /rerun$". The empty pattern matches all.
func (r Request) Matches(pattern string) bool {
	line := r.Method + " " + r.Path + "?&" + r.Query
	for word := range strings.FieldsSeq(pattern) {
		if end, anchored := strings.CutSuffix(word, "$"); anchored {
			word = end + "?"
		}
		if !strings.Contains(line, word) {
			return false
		}
	}
	return true
}

// Requests returns the requests that match a pattern (see Request.Matches), in order.
func (s *Server) Requests(pattern string) []Request {
	defer s.lock()()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return !r.Matches(pattern) })
}

// Count returns how many requests match a pattern.
func (s *Server) Count(pattern string) int { return len(s.Requests(pattern)) }

// Cost is like Count, without the requests that were answered 304 and so are free of the rate limit.
func (s *Server) Cost(pattern string) int {
	return len(slices.DeleteFunc(s.Requests(pattern), func(r Request) bool { return r.Status == http.StatusNotModified }))
}

// Writes returns the requests other than GET, refused ones too, as "POST /issues/7/labels".
func (s *Server) Writes() []string {
	var writes []string
	for _, request := range s.Requests("") {
		if request.Method != http.MethodGet {
			writes = append(writes, request.String())
		}
	}
	return writes
}

// ForgetRequests empties the log of requests.
func (s *Server) ForgetRequests() {
	defer s.lock()()
	s.requests = nil
}

// Fault makes requests fail. A client tries a harmless call four times.
type Fault struct {
	Match       string // see Request.Matches
	Skip        int    // matching requests that pass first
	Times       int    // default 1; negative: without end
	Status      int    // default 502, and 403 for a secondary limit, which may also be 429
	Message     string // of a refusal; without one, it is an outage
	AfterEffect bool   // the request is carried out, and only its answer is an error

	SecondaryLimit bool          // answer as the secondary rate limit does
	RetryAfter     time.Duration // of that limit; 0 sends no such header
}

// Fail injects a fault. An outage asks for no wait (Retry-After: 0), so that commands on loopback stay quick too.
func (s *Server) Fail(fault Fault) {
	defer s.lock()()
	orDefault(&fault.Times, 1)
	s.faults = append(s.faults, &fault)
}

// Heal removes all faults.
func (s *Server) Heal() {
	defer s.lock()()
	s.faults, s.results.faults = nil, nil
}

func (s *Server) takeFault(request Request) *Fault {
	for _, fault := range s.faults {
		switch {
		case fault.Times == 0 || !request.Matches(fault.Match):
		case fault.Skip > 0:
			fault.Skip--
		default:
			fault.Times--
			return fault
		}
	}
	return nil
}

func (f *Fault) reply(header http.Header) reply {
	if !f.SecondaryLimit {
		if f.Message == "" {
			header.Set("Retry-After", "0")
		}
		return refuse(cmp.Or(f.Status, http.StatusBadGateway), cmp.Or(f.Message, "Server Error"))
	}
	if f.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(f.RetryAfter.Seconds())))
	}
	return reply{cmp.Or(f.Status, http.StatusForbidden), object{
		"message":           "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
		"documentation_url": "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
	}}
}

type hook struct {
	pattern string
	do      func(Request)
}

// Before calls do ahead of every request that matches a pattern. It may use the Server, to stage a race or play a runner.
func (s *Server) Before(pattern string, do func(Request)) {
	defer s.lock()()
	s.hooks = append(s.hooks, hook{pattern, do})
}

func (s *Server) runHooks(request Request) {
	unlock := s.lock()
	hooks := s.hooks
	unlock()
	for _, hook := range hooks {
		if request.Matches(hook.pattern) {
			hook.do(request)
		}
	}
}

// SetRateLimit leaves so many requests of the primary limit, which otherwise is 5,000 an hour, until it resets.
func (s *Server) SetRateLimit(remaining int, resetIn time.Duration) {
	defer s.lock()()
	s.remaining, s.reset = remaining, s.now.Add(resetIn)
}

func (s *Server) renewRateLimit() {
	if !s.now.Before(s.reset) {
		s.remaining, s.reset = hourlyLimit, s.now.Add(time.Hour)
	}
}

func (s *Server) rate() map[string]int64 {
	remaining := int64(s.remaining)
	return map[string]int64{"limit": hourlyLimit, "remaining": remaining, "used": hourlyLimit - remaining, "reset": s.reset.Unix()}
}
