package doctor

import "github.com/shardline/shardline/internal/github"

func checkAction(f *Facts) Findings {
	action, subject := parseUses(f.Config.Workflows.Action), about(f.Config.Workflows.Action)
	actionRepo := f.ActionRepository
	switch {
	case actionRepo.notFound():
		return Findings{subject.unknown("%s does not exist, or is hidden from this token", action.repository()).
			fix("Check workflows.action, or run doctor with a token that may read that repository.")}
	case actionRepo.Err != nil:
		return Findings{subject.cannotRead(actionRepo.Err, action.repository())}
	case action.outside(f.Repository):
		return Findings{checkActionFile(f, action), checkSharing(f, action)}
	default:
		return Findings{checkActionFile(f, action)}
	}
}

func checkActionFile(f *Facts, action usedAction) Finding {
	subject, branch := about(f.Config.Workflows.Action), f.Repository.DefaultBranch
	file := f.ActionFile
	switch {
	case file.notFound() && action.local():
		return subject.problem("%s has no action.yml there", branch).
			fix(`Copy shardline there as "shardline init" shows, add it with "git add --force", and merge it.`)
	case file.notFound():
		return subject.problem("%s has no such commit, or the commit has no action.yml there", action.repository()).
			fix(`Push the commit, or correct workflows.action and run "shardline init".`)
	case file.Err != nil:
		return subject.cannotRead(file.Err, "the Action's folder")
	case action.local():
		return subject.ok("the copy is on %s", branch)
	default:
		return subject.ok("the commit has the Action")
	}
}

// checkSharing is for an Action in another repository.
func checkSharing(f *Facts, action usedAction) Finding {
	actionRepo, sharing := f.ActionRepository.Value, f.ActionSharing
	subject, page := about(action.repository()), actionRepo.URL+"/settings/actions"
	ours, sameOwner := f.Repository.Visibility, action.sameOwnerAs(f.Repository)
	const copyIt = "Make it public, or keep a copy of the Action in this repository."
	switch {
	case actionRepo.Visibility == github.Public:
		return subject.ok("it is public")
	case ours == github.Public, ours == github.Internal && actionRepo.Visibility == github.Private:
		return subject.problem("it is %s, so this %s repository cannot use it", actionRepo.Visibility, ours).fix(copyIt)
	case sharing.Err != nil:
		return subject.cannotRead(sharing.Err, page)
	case sharing.Value == github.NotShared:
		return subject.problem("it is %s, and shares its actions with no other repository", actionRepo.Visibility).
			fix(`Under "Access" at %s, let the owner's repositories use it.`, page)
	case sameOwner:
		return subject.ok("it shares its actions with the repositories of %s", action.owner)
	case sharing.Value == github.SharedWithEnterprise:
		return subject.unknown("it shares its actions within its enterprise").
			fix("See that %s belongs to the same enterprise.", f.Repository.FullName)
	default:
		return subject.problem("it shares its actions only with the repositories of %s", action.owner).fix(copyIt)
	}
}
