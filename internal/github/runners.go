package github

import (
	"context"
	"iter"
)

const readOrganizationRunners permission = "self-hosted runners: read" // of the organisation

// Runner is a self-hosted runner. Those of a scale set exist only around a job, and are listed without labels.
type Runner struct {
	Name         string
	Labels       []string
	Online, Busy bool
}

type wireRunner struct {
	Name, Status string
	Busy         bool
	Labels       []wireLabel
}

// Runners lists the repository's own runners.
func (c *Client) Runners(ctx context.Context) iter.Seq2[Runner, error] {
	call := apiCall{path: "actions/runners", needs: readAdministration, action: "list the runners of " + c.FullName()}
	return paged(ctx, c, call, runnersOf)
}

// OrganizationRunners lists the runners of the repository's owner, also those that this repository may not use.
func (c *Client) OrganizationRunners(ctx context.Context) iter.Seq2[Runner, error] {
	return paged(ctx, c, apiCall{
		path:  "/orgs/" + c.owner + "/actions/runners",
		needs: readOrganizationRunners, action: "list the runners of " + c.owner,
	}, runnersOf)
}

func runnersOf(page struct{ Runners []wireRunner }) []Runner {
	return convertAll(runnerOf, page.Runners)
}

func runnerOf(r wireRunner) Runner {
	return Runner{Name: r.Name, Labels: convertAll(labelOf, r.Labels), Online: r.Status == "online", Busy: r.Busy}
}
