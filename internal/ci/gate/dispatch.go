package gate

import (
	"fmt"

	"github.com/shardline/shardline/internal/github"
)

// NotDispatchable is the cause that no rerun fixes: a commit that must not run on the default branch's behalf.
const NotDispatchable Cause = "dispatch"

// DecideDispatch decides whether a dispatched run may check out a commit of a pull request.
// Any commit but the head is refused, since nothing shows that it is not some fork's.
func DecideDispatch(pull github.PullRequest, commit string, takesForks bool) Decision {
	switch {
	case commit != pull.HeadSHA:
		return Decision{
			Cause:  NotDispatchable,
			Reason: fmt.Sprintf("The head of the pull request is %s, and not %s.", pull.HeadSHA, commit),
			Remedy: "Ask for the tests again.",
		}
	case pull.Fork && !takesForks:
		return Decision{
			Cause:  NotDispatchable,
			Reason: "The pull request comes from a fork, whose code could write the default branch's cache here.",
			Remedy: `A maintainer can set workflows.fork-tests and run "shardline init".`,
		}
	}
	return Decision{}
}
