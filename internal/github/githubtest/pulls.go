package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/github"
)

// AddPull opens a pull request with one commit that makes the changes, unless HeadSHA names a commit that exists.
// Its author is "contributor" by default. With ClosedAt set, it is added closed.
func (s *Server) AddPull(pull github.PullRequest, changes Files) github.PullRequest {
	defer s.lock()()
	orDefault(&pull.Number, s.nextNumber())
	orDefault(&pull.Title, fmt.Sprint("Change ", pull.Number))
	orDefault(&pull.Author, User("contributor"))
	orDefault(&pull.HeadBranch, fmt.Sprint("change-", pull.Number))
	orDefault(&pull.BaseBranch, DefaultBranch)
	orDefault(&pull.BaseSHA, s.branches[pull.BaseBranch])
	orDefault(&pull.CreatedAt, s.now)
	orDefault(&pull.UpdatedAt, cmp.Or(pull.ClosedAt, pull.CreatedAt))
	orDefault(&pull.HeadRepository, headRepository(pull.Fork, pull.Author))
	pull.Fork, pull.Open, pull.URL = pull.HeadRepository != Repository, pull.ClosedAt.IsZero(), webPage("/pull/%d", pull.Number)
	pull.Labels = slices.Clone(pull.Labels)
	added := &thread{PullRequest: pull, isPull: true}
	if s.commits[pull.HeadSHA] == nil {
		s.push(added, github.Commit{SHA: pull.HeadSHA, Parents: []string{pull.BaseSHA}}, changes)
	}
	s.threads[pull.Number] = added
	return added.pull()
}

func headRepository(fork bool, author github.User) string {
	if fork {
		return author.Login + "/demo"
	}
	return Repository
}

// Pull returns a pull request as it stands.
func (s *Server) Pull(number int) github.PullRequest {
	defer s.lock()()
	return s.mustThread(number).pull()
}

// UpdatePull changes a pull request: closes or reopens it (Open), labels it, makes it a draft or Conflicting.
// The function must not use the Server.
func (s *Server) UpdatePull(number int, change func(*github.PullRequest)) {
	defer s.lock()()
	t := s.mustThread(number)
	t.UpdatedAt = s.now
	change(&t.PullRequest)
	t.setOpen(t.Open, s.now)
}

// Push adds a commit to a pull request and returns its SHA. It starts no run: see AddPullRun.
func (s *Server) Push(number int, changes Files) string {
	defer s.lock()()
	t := s.mustThread(number)
	s.push(t, github.Commit{Parents: []string{t.HeadSHA}}, changes)
	t.UpdatedAt = s.now
	return t.HeadSHA
}

func (s *Server) push(t *thread, c github.Commit, changes Files) {
	branch := t.HeadBranch
	if t.Fork {
		branch = t.head()
	}
	c.Message, c.Author = t.Title, t.Author
	t.HeadSHA = s.addCommit(branch, c, changes).SHA
	orDefault(&t.MergeSHA, hashOf("merge "+t.HeadSHA))
}

// Merge squashes a pull request onto its base branch, as "Title (#7)", and returns that commit's SHA.
func (s *Server) Merge(number int) string {
	defer s.lock()()
	t, changes := s.mustThread(number), Files{}
	for _, file := range s.pullFiles(t) {
		changes[file.Path] = s.blobs[file.BlobSHA]
		if file.Status == "removed" || file.Status == "renamed" {
			changes[cmp.Or(file.PreviousPath, file.Path)] = Deleted
		}
	}
	t.MergeSHA = s.addCommit(t.BaseBranch, github.Commit{Message: fmt.Sprintf("%s (#%d)", t.Title, number), Author: t.Author}, changes).SHA
	t.MergedAt, t.UpdatedAt = s.now, s.now
	t.setOpen(false, s.now)
	return t.MergeSHA
}

func (s *Server) pullFiles(t *thread) []github.ChangedFile {
	head := s.commits[t.HeadSHA]
	if head == nil { // UpdatePull made it up
		return nil
	}
	_, _, mergeBase := s.diverge(s.resolve(t.BaseBranch), head)
	return difference(mergeBase, head)
}

func (t *thread) pull() github.PullRequest {
	pull := t.PullRequest
	pull.Labels = slices.Clone(pull.Labels)
	return pull
}

func (t *thread) head() string {
	return github.Run{HeadRepository: t.HeadRepository, HeadBranch: t.HeadBranch}.Head()
}

func (c *call) getPull(t *thread) reply {
	if !t.isPull {
		return notFound()
	}
	return ok(c.view.mergeablePull(t.read()))
}

func (c *call) listPulls() reply {
	state, head := cmp.Or(c.query.Get("state"), "open"), c.query.Get("head")
	var pulls []*thread
	for _, t := range c.threads {
		anyHead := !strings.Contains(head, ":") // GitHub ignores a head without an owner
		if t.isPull && (state == "all" || state == stateOf(t.Open)) && (anyHead || head == t.head()) {
			pulls = append(pulls, t)
		}
	}
	sortListed(c, pulls, "desc", func(t *thread) (created, updated time.Time, id int64) {
		return t.CreatedAt, t.UpdatedAt, int64(t.Number)
	})
	return ok(page(c, pulls, func(t *thread) object { return c.view.pull(t.read()) }))
}

func (c *call) listPullFiles(t *thread) reply {
	if !t.isPull {
		return notFound()
	}
	return ok(page(c, first(c.pullFiles(t), 3000), c.view.changedFile))
}

// sortListed obeys the parameters sort and direction.
func sortListed[Item any](c *call, items []Item, direction string, key func(Item) (created, updated time.Time, id int64)) {
	byUpdate := c.query.Get("sort") == "updated"
	slices.SortFunc(items, func(a, b Item) int {
		aCreated, aUpdated, aID := key(a)
		bCreated, bUpdated, bID := key(b)
		if byUpdate {
			return cmp.Or(aUpdated.Compare(bUpdated), cmp.Compare(aID, bID))
		}
		return cmp.Or(aCreated.Compare(bCreated), cmp.Compare(aID, bID))
	})
	if cmp.Or(c.query.Get("direction"), direction) == "desc" {
		slices.Reverse(items)
	}
}
