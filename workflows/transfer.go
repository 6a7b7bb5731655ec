package workflows

// transfer is an upload or a download, which a workflow writes as two steps: the second runs if the first has failed.
type transfer struct {
	ID, Name, Uses string
	// Always is set if it also runs after a failure or a cancel.
	Always bool
	// Optional is set if the job goes on when the second try fails too.
	Optional  bool
	condition string
}

func upload(id, name string) transfer   { return transfer{ID: id, Name: name, Uses: uploadAction} }
func download(id, name string) transfer { return transfer{ID: id, Name: name, Uses: downloadAction} }

// When, AfterFailure and MayFail let a template set the fields.
func (t transfer) When(condition string) transfer {
	t.condition = condition
	return t
}

func (t transfer) AfterFailure() transfer {
	t.Always = true
	return t
}

func (t transfer) MayFail() transfer {
	t.Optional = true
	return t
}

// If returns the condition of the first try.
func (t transfer) If() string {
	switch {
	case !t.Always:
		return t.condition
	case t.condition == "":
		return "always()"
	}
	return "always() && " + t.condition
}
