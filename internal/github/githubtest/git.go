package githubtest

import (
	"cmp"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/github"
)

// Files maps paths to contents.
type Files = map[string]string

// Deleted, as a file's content in a commit, removes the file.
const Deleted = "\x00deleted"

type commit struct {
	github.Commit
	order int64
	blobs map[string]string // by path
}

// Commit changes files on a branch, which starts from the default branch if it is new, and returns the commit's SHA.
func (s *Server) Commit(branch, message string, changes Files) string {
	return s.AddCommit(branch, github.Commit{Message: message}, changes).SHA
}

// AddCommit is like Commit, and can set the SHA (to that of a real repository, say), parents, author and time.
// The changes apply to the first parent.
func (s *Server) AddCommit(branch string, c github.Commit, changes Files) github.Commit {
	defer s.lock()()
	return s.addCommit(branch, c, changes).Commit
}

// Tip returns the SHA at the tip of a branch.
func (s *Server) Tip(branch string) string {
	defer s.lock()()
	return must(s, s.resolve(branch), "branch", branch).SHA
}

func (s *Server) addCommit(branch string, c github.Commit, changes Files) *commit {
	if tip := cmp.Or(s.branches[branch], s.branches[DefaultBranch]); c.Parents == nil && tip != "" {
		c.Parents = []string{tip}
	}
	added := &commit{Commit: c, order: s.nextID(), blobs: map[string]string{}}
	orDefault(&added.SHA, hashOf(fmt.Sprint("commit ", added.order)))
	orDefault(&added.CommittedAt, s.now)
	orDefault(&added.Author, User("maintainer"))
	added.URL = webPage("/commit/%s", added.SHA)
	for _, parent := range slices.Backward(c.Parents) {
		added.blobs = maps.Clone(must(s, s.commits[parent], "commit", parent).blobs)
	}
	for name, content := range changes {
		if content == Deleted {
			delete(added.blobs, name)
			continue
		}
		blob := hashOf(fmt.Sprintf("blob %d\x00%s", len(content), content)) // as git does
		added.blobs[name], s.blobs[blob] = blob, content
	}
	s.commits[added.SHA], s.branches[branch] = added, added.SHA
	return added
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(text))) }

// resolve takes a branch, a SHA or one abbreviated to at least seven digits.
func (s *Server) resolve(ref string) *commit {
	ref = strings.TrimPrefix(cmp.Or(ref, DefaultBranch), "refs/heads/")
	if found := s.commits[cmp.Or(s.branches[ref], ref)]; found != nil || len(ref) < 7 {
		return found
	}
	for sha, found := range s.commits {
		if strings.HasPrefix(sha, ref) {
			return found
		}
	}
	return nil
}

// history returns a commit and its ancestors, newest first.
func (s *Server) history(tip *commit) []*commit {
	all, seen := []*commit{tip}, map[string]bool{}
	for i := 0; i < len(all); i++ {
		for _, parent := range all[i].Parents {
			if !seen[parent] {
				all, seen[parent] = append(all, s.commits[parent]), true
			}
		}
	}
	slices.SortFunc(all, func(a, b *commit) int { return cmp.Compare(b.order, a.order) })
	return all
}

// diverge returns what only head has, oldest first, how much only base has, and the newest commit that both have.
func (s *Server) diverge(base, head *commit) (ahead []*commit, behind int, mergeBase *commit) {
	onlyInBase := map[*commit]bool{}
	for _, c := range s.history(base) {
		onlyInBase[c] = true
	}
	for _, c := range slices.Backward(s.history(head)) {
		if onlyInBase[c] {
			delete(onlyInBase, c)
			mergeBase = c
		} else {
			ahead = append(ahead, c)
		}
	}
	return ahead, len(onlyInBase), cmp.Or(mergeBase, base)
}

// difference takes a file that moved unchanged for renamed.
func difference(from, to *commit) []github.ChangedFile {
	var files, removed []github.ChangedFile
	for _, name := range slices.Sorted(maps.Keys(from.blobs)) {
		if to.blobs[name] == "" {
			removed = append(removed, github.ChangedFile{Path: name, Status: "removed", BlobSHA: from.blobs[name]})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(to.blobs)) {
		file := github.ChangedFile{Path: name, Status: "added", BlobSHA: to.blobs[name]}
		switch moved := slices.IndexFunc(removed, func(old github.ChangedFile) bool { return old.BlobSHA == file.BlobSHA }); {
		case from.blobs[name] == file.BlobSHA:
			continue
		case from.blobs[name] != "":
			file.Status = "modified"
		case moved >= 0:
			file.Status, file.PreviousPath = "renamed", removed[moved].Path
			removed = slices.Delete(removed, moved, moved+1)
		}
		files = append(files, file)
	}
	return append(files, removed...)
}

func (c *call) getContents() reply {
	at, name := c.resolve(c.query.Get("ref")), c.args[0]
	if at == nil {
		return notFound()
	}
	if blob := at.blobs[name]; blob != "" {
		file := c.view.contentsEntry(name, "file", blob, len(c.blobs[blob]))
		file["encoding"], file["content"] = "none", ""
		if len(c.blobs[blob]) <= 1<<20 {
			file["encoding"], file["content"] = "base64", wrappedBase64(c.blobs[blob])
		}
		return ok(file)
	}
	var children []object
	for _, entry := range c.treeEntries(at) {
		if path.Dir(entry.path) == name {
			children = append(children, c.view.contentsEntry(entry.path, map[bool]string{true: "dir", false: "file"}[entry.dir], entry.sha, entry.size))
		}
	}
	if children == nil {
		return notFound()
	}
	return ok(first(children, 1000))
}

type treeEntry struct {
	path, sha string
	dir       bool
	size      int
}

func (s *Server) treeEntries(at *commit) []treeEntry {
	entries := map[string]treeEntry{}
	for name, blob := range at.blobs {
		entries[name] = treeEntry{path: name, sha: blob, size: len(s.blobs[blob])}
		for dir := path.Dir(name); dir != "." && !entries[dir].dir; dir = path.Dir(dir) {
			entries[dir] = treeEntry{path: dir, sha: hashOf(at.SHA + dir), dir: true}
		}
	}
	return slices.SortedFunc(maps.Values(entries), func(a, b treeEntry) int { return strings.Compare(a.path, b.path) })
}

func (c *call) getBlob() reply {
	content, found := c.blobs[c.args[0]]
	if !found {
		return notFound()
	}
	return ok(c.view.pad(object{"sha": c.args[0], "size": len(content), "encoding": "base64", "content": wrappedBase64(content)}, "url node_id"))
}

func wrappedBase64(content string) string {
	var lines strings.Builder
	for line := range slices.Chunk([]byte(content), 45) {
		lines.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return lines.String()
}

func (c *call) listCommits() reply {
	tip := c.resolve(c.query.Get("sha"))
	if tip == nil {
		return notFound()
	}
	return ok(page(c, c.history(tip), c.view.commit))
}

func (c *call) compare() reply {
	baseRef, headRef, _ := strings.Cut(c.args[0], "...")
	base, head := c.resolve(baseRef), c.resolve(headRef)
	if base == nil || head == nil {
		return notFound()
	}
	ahead, behind, mergeBase := c.diverge(base, head)
	status := [2][2]string{{"identical", "behind"}, {"ahead", "diverged"}}[min(len(ahead), 1)][min(behind, 1)]
	return ok(c.view.pad(object{
		"status": status, "ahead_by": len(ahead), "behind_by": behind, "total_commits": len(ahead),
		"base_commit": c.view.commit(base), "merge_base_commit": c.view.commit(mergeBase),
		"commits": each(ahead[max(len(ahead)-250, 0):], c.view.commit),
		"files":   each(first(difference(mergeBase, head), 300), c.view.changedFile),
	}, "url html_url permalink_url diff_url patch_url"))
}
