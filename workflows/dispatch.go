package workflows

import (
	"fmt"
	"strconv"
)

// The inputs of workflow_dispatch. A pipeline's workflow takes InputSuites and InputTests.
// The [Tests] workflow takes all but InputSuites.
const (
	InputSuites      = "suites"
	InputTests       = "tests"
	InputPullRequest = "pull-request"
	InputCommit      = "commit"
	InputPipeline    = "pipeline"
	InputRequest     = "request"
)

// TestsRequest is what a run of the [Tests] workflow was asked to do.
type TestsRequest struct {
	PullRequest int
	// Commit is the pull request's head, in full.
	Commit   string
	Pipeline string
	// ID tells this request from others, and has no white space.
	ID    string
	Tests []string
}

const testsTitle = "Tests of #%v at %v in %v for %v"

// Inputs returns the inputs with which to dispatch the request.
func (r TestsRequest) Inputs() map[string]string {
	return map[string]string{
		InputPullRequest: strconv.Itoa(r.PullRequest), InputCommit: r.Commit, InputPipeline: r.Pipeline,
		InputRequest: r.ID, InputTests: JoinList(r.Tests),
	}
}

// Title returns the run-name of the request's run.
func (r TestsRequest) Title() string {
	return fmt.Sprintf(testsTitle, r.PullRequest, r.Commit, r.Pipeline, r.ID)
}

// TestsRequestOf is the inverse of [TestsRequest.Title], which does not hold the tests.
func TestsRequestOf(title string) (TestsRequest, bool) {
	var r TestsRequest
	_, err := fmt.Sscanf(title, testsTitle, &r.PullRequest, &r.Commit, &r.Pipeline, &r.ID)
	if err != nil || r.Title() != title {
		return TestsRequest{}, false
	}
	return r, true
}
