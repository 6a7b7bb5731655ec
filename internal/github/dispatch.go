package github

import (
	"context"
	"fmt"
	"net/http"
)

// Dispatched names the run that a dispatch started. It is empty on GitHub Enterprise Server, which does not say:
// there, give the run a unique run-name and look for that Title.
type Dispatched struct {
	RunID int64  `json:"workflow_run_id"`
	URL   string `json:"html_url"`
}

// Dispatch starts a workflow, named by its file, on a branch or tag. It is never repeated.
func (c *Client) Dispatch(ctx context.Context, workflow, ref string, inputs map[string]string) (Dispatched, error) {
	request := struct {
		Ref     string            `json:"ref"`
		Inputs  map[string]string `json:"inputs,omitempty"`
		Details bool              `json:"return_run_details"`
	}{ref, inputs, true}
	return fetch(ctx, c, apiCall{
		method: http.MethodPost, path: workflowPath(workflow) + "/dispatches", body: request, once: true,
		needs: writeActions, action: fmt.Sprintf("dispatch %s on %s", workflow, ref),
	}, asIs[Dispatched])
}
