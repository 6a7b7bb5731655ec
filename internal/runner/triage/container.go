package triage

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/shardline/shardline/shards"
)

// KindImagePull is the kind of a failure to pull an image, where nothing says whether the image exists.
const KindImagePull = "image-pull"

// hookFailed is in the line with which the runner ends every step that fails under a container hook, for any cause.
const hookFailed = "container implementation failed"

var (
	// What Docker, containerd and Kubernetes say of an image that no machine could pull.
	wrongImage = newPattern(`InvalidImageName|invalid reference format|Image definition .* is invalid|` +
		`manifest unknown|pull access denied|repository does not exist|no match for platform|no matching manifest|` +
		`(?:resolve reference|pull (?:and unpack )?image|manifest for) .*not found`)
	imagePull = newPattern(`ErrImagePull|ImagePullBackOff`)
	podFailed = newPattern(`pod failed to come online|failed to create job pod`)

	// podStep begins the Kubernetes hook's account of a step that failed. It quotes a status if the command had one.
	podStep = newPattern(`^(?:Error: )?(?:failed to run script step|failed to merge temp dirs|cpToPod failed|` +
		`command terminated with|\[execPodStep\] exec\.exec threw)`)
	// The words before the number differ between container runtimes, and between forks of the hook.
	podStatus = newPattern(`(?i)(?:(?:exit|exited with|return) ?(?:code|status):?|Docker Container:) ?(\d+)`)
)

// JudgeContainer explains the output of a job whose container or pod did not start.
func JudgeContainer(output []byte) *shards.Failure {
	lines := strings.Split(string(appendPlain(nil, output)), "\n")
	explain := func(p *pattern, cause shards.Cause, kind string) *shards.Failure {
		at := slices.IndexFunc(lines, p.matches)
		if at < 0 {
			return nil
		}
		reason := strings.TrimPrefix(strings.TrimSpace(lines[at]), "##[error]")
		return &shards.Failure{Cause: cause, Kind: kind, Reason: plain(reason)}
	}
	if failure := explain(wrongImage, shards.CauseCode, "image"); failure != nil {
		return failure
	}
	known, _ := builtInRules.JudgeSetup(bytes.NewReader(output), false) // reading from memory cannot fail
	if known.IsMachine() {
		return known
	}
	if failure := explain(imagePull, shards.CauseUnknown, KindImagePull); failure != nil {
		return failure
	}
	if failure := explain(podFailed, shards.CauseMachine, "pod"); failure != nil {
		return failure
	}
	// A hook takes nothing from the workflow but the image, so any other failure to start is the cluster's.
	if bytes.Contains(output, []byte(hookFailed)) {
		known.Cause, known.Kind = shards.CauseMachine, "pod"
	}
	return known
}

// readHook takes in an annotation, if a container hook or the runner wrote that.
func (e *JobEnd) readHook(text string) {
	if strings.Contains(text, hookFailed) {
		e.Hook = true
		return
	}
	if !podStep.matches(text) {
		return
	}
	status := podStatus.groups(text)
	switch {
	case status != nil:
		number, _ := strconv.Atoi(status[1]) // one too large to read is no status that means anything
		e.podStatuses = append(e.podStatuses, number)
	case !strings.Contains(text, "non-zero exit code"):
		e.podUnreachable = true
	}
}
