package github

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"math"
	"strconv"
)

const (
	// PageSize is how many items of a list one request fetches.
	PageSize = 100
	// maxPages ends a list that a faulty server never would.
	maxPages = 500
)

// Collect reads a whole list. With an error, it also returns what had arrived before it.
func Collect[T any](list iter.Seq2[T, error]) ([]T, error) { return First(math.MaxInt, list) }

// FirstPage is like [Collect], and stops after [PageSize] items.
func FirstPage[T any](list iter.Seq2[T, error]) ([]T, error) { return First(PageSize, list) }

// First is like [Collect], and stops after count items.
func First[T any](count int, list iter.Seq2[T, error]) ([]T, error) {
	var items []T
	for item, err := range list {
		if err != nil {
			return items, err
		}
		items = append(items, item)
		if len(items) == count {
			break
		}
	}
	return items, nil
}

// paged lists the items of each page of a call's answer. It takes only the page number from a Link header, which may
// name another path, or behind a proxy another host.
func paged[Page, T any](ctx context.Context, c *Client, call apiCall, itemsOf func(Page) []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for number := 1; number <= maxPages; number++ {
			var page Page
			response, err := c.do(ctx, call.page(number), &page)
			if err != nil {
				yield(*new(T), err)
				return
			}
			items := itemsOf(page)
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			// An ETag does not cover the Link header, so a full page that is unchanged may have gained a successor.
			mayHaveGrown := len(items) == PageSize && response.Header.Get(unchangedHeader) != ""
			if len(items) == 0 || (response.NextPage <= number && !mayHaveGrown) {
				return
			}
		}
		yield(*new(T), call.failed(fmt.Errorf("%w: the limit is %d pages", ErrTooLarge, maxPages)))
	}
}

func (call apiCall) page(number int) apiCall {
	filters := call.query
	call.query = query{"page": strconv.Itoa(number), "per_page": strconv.Itoa(PageSize)}
	maps.Copy(call.query, filters)
	return call
}

// each converts a page that is a bare array.
func each[Wire, T any](convert func(Wire) T) func([]Wire) []T {
	return func(items []Wire) []T { return convertAll(convert, items) }
}

func convertAll[Wire, T any](convert func(Wire) T, items []Wire) []T {
	var all []T
	for _, item := range items {
		all = append(all, convert(item))
	}
	return all
}
