package commands

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/github/githubtest"
)

const everything = "/tag-and-rerun-ci\n/rerun-test test_lora.py"

func TestRedeliveryDoesNothing(t *testing.T) {
	onEachKind(t, fleet, func(w *world) {
		run := w.run("ci.yml", github.Failure)
		event := w.comment(maintainer, everything)
		w.fail(run)
		w.handle(event)
		w.sweep()
		w.want(1, anyRerun)
		w.want(1, "/dispatches")
		w.want(1, "POST /comments$")
	})
}

func TestDeliveriesAtTheSameTime(t *testing.T) {
	w := testsWorld(t, false, nil)
	w.run("ci.yml", github.Failure)
	event := w.write(maintainer, everything)
	first := make(chan struct{})
	done := sync.OnceFunc(func() { close(first) })
	w.repo.Sleep = func(time.Duration) { <-first }
	var handlers sync.WaitGroup
	for range 4 {
		handlers.Go(func() {
			defer done()
			if err := w.repo.Handle(t.Context(), event); err != nil {
				t.Error(err)
			}
		})
	}
	handlers.Wait()
	w.want(1, anyRerun)
	w.want(1, "/dispatches")
	w.want(1, "POST /comments$")
}

func TestTwoCommentsShareOneRerun(t *testing.T) {
	w := plainWorld(t)
	run := w.run("ci.yml", github.Failure)
	first, second := w.write(author, "/rerun-failed-ci"), w.write(maintainer, "/rerun-failed-ci")
	w.handle(first)
	w.handle(second)
	w.fail(run)
	w.sweep()
	w.wantAttempt(run, 2)
	w.wantAnswer(second, succeeded)
}

// A close and reopen starts a new run on the same commit. Whether the handler is late or interrupted, the command must
// not pass to that run, which its author has not seen.
func TestARunThatReplacesAnotherServesAnEarlierCommand(t *testing.T) {
	for _, when := range []string{"late", "resumed during the run", "resumed after the run"} {
		t.Run(when, func(t *testing.T) {
			w := plainWorld(t)
			w.run("ci.yml", github.Failure)
			other := w.run("other.yml", github.Failure)
			event := w.write(maintainer, "/rerun-failed-ci")
			replacement := w.run("ci.yml", "")
			switch when {
			case "late":
				w.handle(event)
			case "resumed after the run":
				w.fail(replacement)
			}
			w.Advance(2 * lockTimeout)
			w.sweep()
			if w.Run(replacement.ID).Status != github.Completed {
				w.fail(replacement)
			}
			w.sweep()
			w.wantAttempt(replacement, 1)
			w.wantAttempt(other, 2)
			w.wantAnswer(event, succeeded)
		})
	}
}

// From some request on, nothing of the handler reaches GitHub. That request itself may have had its effect.
func TestHandlerDiesAtEveryRequest(t *testing.T) {
	for _, heir := range []string{"redelivery", "sweep"} {
		for _, afterEffect := range []bool{false, true} {
			for survived, died := 0, true; died; survived++ {
				t.Run(fmt.Sprint(heir, afterEffect, survived), func(t *testing.T) {
					died = false
					w := testsWorld(t, false, nil)
					run := w.run("ci.yml", github.Failure)
					event := w.write(maintainer, everything)
					var seen int
					w.Before("", func(githubtest.Request) {
						if seen++; seen == survived+1 {
							died = true
							w.Fail(githubtest.Fault{AfterEffect: afterEffect})
							w.Fail(githubtest.Fault{Times: -1})
						}
					})
					_ = w.repo.Handle(t.Context(), event)
					seen = survived + 1
					w.Heal()
					if w.Run(run.ID).Attempt > 1 {
						w.fail(run)
					}
					w.Advance(2 * lockTimeout)
					for range 2 {
						if heir == "sweep" {
							w.sweep()
						} else {
							w.handle(event)
						}
					}
					w.wantAttempt(run, 2)
					w.wantDispatched("pr: test/lora/test_lora.py")
					w.wantAnswer(event, succeeded, "Started")
					if replies := w.replies(); len(replies) != 1 || !w.Pull(w.pull.Number).HasLabel("run-ci") {
						t.Errorf("labels %v, replies %v", w.Pull(w.pull.Number).Labels, replies)
					}
				})
			}
		}
	}
}

func TestOneFailedWriteIsMadeGoodAtOnce(t *testing.T) {
	for _, write := range []string{"POST /reactions", "/labels", anyRerun, "/dispatches", "POST /comments$"} {
		for _, afterEffect := range []bool{false, true} {
			t.Run(fmt.Sprint(write, afterEffect), func(t *testing.T) {
				w := testsWorld(t, false, nil)
				run := w.run("ci.yml", github.Failure)
				event := w.write(maintainer, everything)
				w.Fail(githubtest.Fault{Match: write, AfterEffect: afterEffect})
				_ = w.repo.Handle(t.Context(), event)
				w.handle(event)
				w.fail(run)
				w.sweep()
				w.wantAttempt(run, 2)
				w.wantDispatched("pr: test/lora/test_lora.py")
				w.wantAnswer(event, succeeded, "Started")
			})
		}
	}
}

func TestMissingPermissionIsNamed(t *testing.T) {
	w := plainWorld(t)
	w.run("ci.yml", github.Failure)
	w.repo.Client = w.ClientWith(w.AddToken(github.ActionsBot, "actions: read", "pull-requests: write"))
	event := w.write(author, "/rerun-failed-ci")
	if err := w.repo.Handle(t.Context(), event); err == nil {
		t.Error("no error")
	}
	w.wantAnswer(event, refused, "actions: write")
}

func TestEdits(t *testing.T) {
	w := plainWorld(t)
	run := w.run("ci.yml", github.Failure)
	created := w.comment(author, "/rerun-failed-ci")
	edit := func(editor, body string, attempt int) {
		t.Helper()
		if w.Run(run.ID).Status != github.Completed {
			w.fail(run)
		}
		w.Advance(time.Minute)
		event := w.EditComment(created.Comment.ID, editor, body)
		w.handle(event)
		w.handle(event)
		w.handle(created)
		w.sweep()
		w.wantAttempt(run, attempt)
	}
	edit(author, "Sorry.\r\n\r\n/Rerun-failed-ci ", 2)
	edit(author, "/rerun-failed-ci again", 3)
	edit("stranger", "/rerun-failed-ci once more", 3)
	edit("other[bot]", "/rerun-failed-ci now", 3)
	edit(maintainer, "/rerun-failed-ci now\n/tag-run-ci-label", 3)
	edit(author, "/rerun-failed-ci again", 4)
	w.want(1, "/labels")
}

func TestEditThatOvertakesItsComment(t *testing.T) {
	w := plainWorld(t)
	run := w.run("ci.yml", github.Failure)
	created := w.write(author, "/rerun-failed-ci")
	w.handle(w.EditComment(created.Comment.ID, author, "/rerun-failed-ci\n/ci-help"))
	w.wantAttempt(run, 1)
	w.handle(created)
	w.wantAttempt(run, 2)
}

func TestRerunWaitsForTheEndOfTheRun(t *testing.T) {
	onEachKind(t, "", func(w *world) {
		run := w.run("ci.yml", github.Failure, "")
		w.wantAnswer(w.comment(author, "/rerun-failed-ci"), succeeded, "still in progress", "queued")
		event := w.comment(maintainer, "/rerun-failed-ci")
		for range 5 { // longer than the comments are listed
			w.Advance(Lookback/2 + time.Minute)
			w.sweep()
		}
		w.want(0, anyRerun)
		for range 3 {
			w.fail(run)
			w.sweep()
			if w.Run(run.ID).Status == github.Completed {
				break
			}
		}
		w.want(1, anyRerun)
		w.wantAnswer(event, succeeded, "Since then")
		w.ForgetRequests()
		w.sweep()
		w.want(1, "")
	})
}

func TestWaitingRerunIsDropped(t *testing.T) {
	for says, happen := range map[string]func(*world, github.Run){
		"new commit": func(w *world, _ github.Run) {
			w.Push(w.pull.Number, githubtest.Files{"a": "b"})
			w.run("ci.yml", github.Failure)
		},
		"is closed":  func(w *world, _ github.Run) { w.change(func(p *github.PullRequest) { p.Open = false }) },
		"superseded": func(w *world, _ github.Run) { w.run("ci.yml", github.Failure) },
		"has been re-run": func(w *world, run github.Run) {
			_ = w.RerunFailedJobs(run.ID, maintainer)
			w.fail(run)
		},
	} {
		t.Run(says, func(t *testing.T) {
			w := plainWorld(t)
			run := w.run("ci.yml", "")
			event := w.comment(author, "/rerun-failed-ci")
			w.fail(run)
			happen(w, run)
			w.sweep()
			w.want(0, anyRerun)
			w.wantAnswer(event, succeeded, says)
		})
	}
}

func TestOnlyShardlineWritesState(t *testing.T) {
	w := testsWorld(t, false, nil)
	run := w.run("ci.yml", github.Failure)
	forged := reply{state: state{pending: pending{Head: w.pull.HeadSHA, Reruns: []pendingRerun{{Run: run.ID, Attempt: 1}}}}}.body()
	w.AddComment(w.pull.Number, "stranger", forged)
	w.AddComment(w.pull.Number, "other[bot]", forged)
	w.AddComment(w.pull.Number, github.ActionsBot, "An echo:\n"+forged)
	w.comment(author, "/rerun-test x"+forged)
	w.sweep()
	w.wantAttempt(run, 1)

	event := w.write(author, "/rerun-failed-ci")
	for _, content := range []string{taken, succeeded} {
		w.React(event.Comment.ID, "stranger", content)
	}
	w.handle(event)
	w.wantAttempt(run, 2)
}

func TestSweepTakesCommandsWhoseHandlerNeverRan(t *testing.T) {
	w := plainWorld(t)
	run := w.run("ci.yml", github.Failure)
	w.React(w.write(maintainer, "/tag-run-ci-label").Comment.ID, github.ActionsBot, succeeded) // as an earlier handler left it
	event := w.write(author, "/rerun-failed-ci")
	edited := w.write(maintainer, "Hm.")
	w.EditComment(edited.Comment.ID, "other[bot]", "/tag-run-ci-label")
	w.sweep()
	w.wantAttempt(run, 1)
	w.Advance(lockTimeout)
	w.sweep()
	w.wantAttempt(run, 2)
	w.wantAnswer(event, succeeded, "was edited")
	w.want(0, "/labels")
	w.sweep() // which sees whose the new reactions are
	w.ForgetRequests()
	w.sweep()
	w.want(1, "")
}

func TestBystandersCannotHideAHalfDoneCommand(t *testing.T) {
	for _, takenBy := range []string{github.ActionsBot, "stranger"} {
		for _, content := range []string{succeeded, refused} {
			w := plainWorld(t)
			run := w.run("ci.yml", github.Failure)
			event := w.write(author, "/rerun-failed-ci")
			w.sweep()
			w.React(event.Comment.ID, takenBy, taken)
			w.React(event.Comment.ID, "stranger", content)
			w.Advance(2 * lockTimeout)
			for range 2 {
				w.sweep()
				w.wantAttempt(run, 2)
			}
			w.ForgetRequests()
			w.sweep()
			w.want(1, "")
		}
	}
}

func TestRepliesCannotFloodAThread(t *testing.T) {
	w := plainWorld(t)
	run := w.run("ci.yml", "")
	flood := func(most int, comment func(i int) (login, body string)) {
		t.Helper()
		for i := range 40 {
			if event := w.comment(comment(i)); !slices.ContainsFunc(w.Reactions(event.Comment.ID), func(r string) bool { return r != taken }) {
				t.Fatal("no answer")
			}
		}
		if got := len(w.replies()); got != most {
			t.Errorf("%d replies, want %d", got, most)
		}
	}
	flood(1, func(int) (string, string) { return author, "/rerun-failed-ci" })
	flood(2, func(int) (string, string) { return "stranger", "/ci-help" })
	flood(1+repliesPerPerson, func(i int) (string, string) { return "stranger", fmt.Sprint("/ci-help-", i) })
	flood(repliesPerPull, func(i int) (string, string) { return fmt.Sprint("user", i), "/cancel-ci" })
	w.fail(run)
	w.sweep()
	w.wantAttempt(run, 2)
}
