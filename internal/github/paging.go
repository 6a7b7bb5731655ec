package github

import (
	"fmt"
	"iter"
	"net/url"
	"strconv"

	gh "github.com/google/go-github/v60/github"
)

const (
	// PageSize is how many items of a list one request fetches.
	PageSize = 100
	// maxPages ends a list that a faulty server never would.
	maxPages = 500
)

// Collect drains a list. With an error, it also returns what had arrived before it.
func Collect[T any](list iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for item, err := range list {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}

// FirstPage is like [Collect], and stops after [PageSize] items.
func FirstPage[T any](list iter.Seq2[T, error]) ([]T, error) {
	var items []T
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		if items = append(items, item); len(items) == PageSize {
			break
		}
	}
	return items, nil
}

// paged takes only the page number from a Link header, which may name another path, or behind a proxy another host.
func paged[Wire, T any](convert func(Wire) T, fetch func(gh.ListOptions) ([]Wire, *gh.Response, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page := 1; ; page++ {
			items, response, err := fetch(gh.ListOptions{Page: page, PerPage: PageSize})
			if err == nil && page > maxPages {
				err = &Error{Action: "read a list", Cause: fmt.Errorf("%w: the limit is %d pages", ErrTooLarge, maxPages)}
			}
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(convert(item), nil) {
					return
				}
			}
			// An ETag does not cover the Link header, so a full page that is unchanged may have gained a successor.
			mayHaveGrown := len(items) == PageSize && response.Header.Get(unchangedHeader) != ""
			if len(items) == 0 || (response.NextPage <= page && !mayHaveGrown) {
				return
			}
		}
	}
}

// pageQuery encodes a page and those filters that are set.
func pageQuery(page gh.ListOptions, filters map[string]string) string {
	query := url.Values{"page": {strconv.Itoa(page.Page)}, "per_page": {strconv.Itoa(page.PerPage)}}
	for name, value := range filters {
		if value != "" {
			query.Set(name, value)
		}
	}
	return "?" + query.Encode()
}

func convertAll[Wire, T any](convert func(Wire) T, items []Wire) []T {
	var all []T
	for _, item := range items {
		all = append(all, convert(item))
	}
	return all
}
