package doctor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// protection joins a branch's classic protection rule and its rulesets, since GitHub enforces both.
type protection struct {
	checks     []github.RequiredCheck
	mergeQueue bool  // only a ruleset shows it
	err        error // why there may be more
}

func protectionOf(f *Facts) protection {
	p := protection{checks: slices.Clone(f.Protection.Value), err: cmp.Or(f.Protection.Err, f.Rules.Err)}
	for _, rule := range f.Rules.Value {
		p.checks = append(p.checks, rule.Checks...)
		p.mergeQueue = p.mergeQueue || rule.MergeQueue
	}
	return p
}

func (p protection) requires(name string) bool {
	return slices.ContainsFunc(p.checks, func(check github.RequiredCheck) bool { return check.Name == name })
}

func checkRequired(f *Facts) (findings Findings) {
	p := protectionOf(f)
	for _, name := range f.Config.PipelineNames() {
		if f.Config.Pipelines[name].Required() {
			findings = append(findings, checkVerdict(f, p, name))
		}
	}
	var names []string
	for _, check := range p.checks {
		names = append(names, check.Name)
	}
	for _, name := range sortedSet(names) {
		findings = append(findings, checkUnwanted(f, name)...)
	}
	if p.err != nil {
		findings = append(findings, about("other checks").cannotRead(p.err, f.page("settings/branches")))
	}
	return findings
}

// checkVerdict is for a pipeline whose verdict is meant to be required.
func checkVerdict(f *Facts, p protection, pipeline string) Finding {
	verdict, branch := workflows.VerdictJob(pipeline), f.Repository.DefaultBranch
	subject := about(verdict)
	otherApp := slices.IndexFunc(p.checks, func(check github.RequiredCheck) bool {
		return check.Name == verdict && check.AppID != 0 && check.AppID != github.ActionsAppID
	})
	inQueue := func(name string) bool { return slices.Contains(f.Config.Pipelines[name].Events, "merge_group") }
	queueDecides := slices.ContainsFunc(f.Config.PipelineNames(), func(name string) bool {
		return inQueue(name) && p.requires(workflows.VerdictJob(name))
	})
	required := p.requires(verdict)
	switch {
	case required && p.mergeQueue && !inQueue(pipeline):
		return subject.problem("it is required, and does not run in the merge queue, which would wait for it").
			fix(`Add merge_group to pipelines.%s.events, and run "shardline init".`, pipeline)
	case otherApp >= 0:
		const message = "it is required from the App %d; on github.com, GitHub Actions is the App %d"
		return subject.unknown(message, p.checks[otherApp].AppID, github.ActionsAppID).
			fix("See that the check's source is GitHub Actions at %s.", f.page("settings/rules"))
	case required:
		return subject.ok("it is required on %s", branch)
	case queueDecides && !inQueue(pipeline):
		return subject.ok("it is advice, because the verdict of the merge queue's pipeline is required")
	case p.err != nil:
		return subject.cannotRead(p.err, f.page("settings/branches"))
	default:
		return subject.problem("it is not required on %s, so a red pull request can be merged", branch).
			fix("Require the status check %q in a ruleset at %s.", verdict, f.page("settings/rules"))
	}
}

// checkUnwanted judges a required check. It ignores those of other workflows.
func checkUnwanted(f *Facts, check string) Findings {
	subject := about(check)
	name, isVerdict := strings.CutSuffix(check, workflows.VerdictJob(""))
	pipeline, known := f.Config.Pipelines[name]
	_, _, isShard := workflows.ShardOf(check)
	namesWorkflow := slices.ContainsFunc(f.Config.PipelineNames(), func(name string) bool {
		return strings.HasPrefix(check+" /", workflows.Title(name)+" /")
	})
	var finding Finding
	switch {
	case namesWorkflow:
		finding = subject.problem("it is required, and never reports: a check has the name of its job alone")
	case isShard:
		finding = subject.problem("it is required, and a run that plans no such shard never reports it")
	case check == workflows.PartialJob:
		finding = subject.problem("it is required, and only a run of some of the tests reports it")
	case !isVerdict || pipeline.Required():
		return nil
	case !known:
		finding = subject.unknown("it is required, and no pipeline reports it; perhaps another workflow does")
	case pipeline.Optional:
		finding = subject.problem("it is required, and optional: without the label it is skipped, which passes")
	default:
		finding = subject.problem("it is required, and its pipeline does not run on pull requests")
	}
	const remove = "Unless a workflow of yours reports it, remove it from the required checks at %s or %s."
	return Findings{finding.fix(remove, f.page("settings/rules"), f.page("settings/branches"))}
}
