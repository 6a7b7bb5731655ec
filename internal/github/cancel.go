package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// stuckAfter is the age from which a run that GitHub has not queued is not waited for. Some stay so for weeks.
const stuckAfter = 5 * time.Minute

// Cancel asks a run to stop; jobs under always() carry on. A completed run gives ErrFinished.
// GitHub refuses a run that it has not queued yet in the same way, so the run is read to tell the two apart.
// If it is still refused after some seconds, the error is ErrNotCancellable.
func (c *Client) Cancel(ctx context.Context, id int64) error {
	for try := 0; ; try++ {
		err := c.write(ctx, apiCall{
			method: http.MethodPost, path: runPath(id) + "/cancel",
			needs: writeActions, action: fmt.Sprintf("cancel run %d", id),
		})
		refusal, failed := errors.AsType[*Error](err)
		if !failed || refusal.Status != http.StatusConflict {
			return err
		}
		run, err := c.Run(ctx, id)
		if err != nil {
			return err
		}
		stuck := run.Status != InProgress && c.Now().Sub(run.StartedAt) > stuckAfter
		switch {
		case run.Status == Completed:
			refusal.Cause = ErrFinished
			return refusal
		case stuck || try == retries:
			refusal.Cause = ErrNotCancellable
			return refusal
		}
		c.sleep(time.Second << try)
	}
}
