package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// Object is any API object.
type Object interface {
	runtime.Object
	metav1.Object
}

// Source is a typed or dynamic client of one resource, whose lists have type List.
type Source[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Watch follows some objects through dropped connections and expired watches. An informer would
// do that too, but it backs off for up to 30 s and does not say when it was blind.
type Watch[Item Object] struct {
	// Selector holds the label and field selectors.
	Selector metav1.ListOptions
	// FromNow leaves out the objects as they are, and reports only what changes.
	FromNow bool
	Changed func(item Item, deleted bool)
	// Connected, if set, is told when the watch breaks and when it is back.
	Connected func(bool)
}

// Start reports the objects as they are, then their changes from a goroutine until ctx ends.
func Start[Item Object, List runtime.Object](ctx context.Context, source Source[List], w Watch[Item]) error {
	f := &follower[Item, List]{Watch: w, source: source, known: map[types.UID]Item{}}
	first, cancel := context.WithTimeout(ctx, defaultRequestTimeout)
	defer cancel()
	if err := f.list(first); err != nil {
		return err
	}
	stream, err := f.open(ctx)
	if Refused(err) {
		return err
	}
	go f.run(ctx, stream, err)
	return nil
}

type follower[Item Object, List runtime.Object] struct {
	Watch[Item]
	source Source[List]
	// version is empty when only a new list can catch up.
	version string
	known   map[types.UID]Item
	broken  bool
}

func (f *follower[Item, List]) run(ctx context.Context, stream watch.Interface, err error) {
	for ; ; stream, err = f.open(ctx) {
		if err == nil {
			f.setBroken(false)
			err = f.drain(stream)
		}
		if ctx.Err() != nil {
			return
		}
		if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
			f.version = ""
		}
		pause := RetryPause / 10 // The server ends a healthy watch now and then.
		if err != nil {
			f.setBroken(true)
			pause = RetryPause
		}
		if !Pause(ctx, pause) {
			return
		}
	}
}

func (f *follower[Item, List]) setBroken(broken bool) {
	if broken != f.broken && f.Connected != nil {
		f.Connected(!broken)
	}
	f.broken = broken
}

func (f *follower[Item, List]) open(ctx context.Context) (watch.Interface, error) {
	if f.version == "" {
		if err := f.list(ctx); err != nil {
			return nil, err
		}
	}
	options := f.Selector
	options.ResourceVersion, options.AllowWatchBookmarks = f.version, true
	return f.source.Watch(ctx, options)
}

func (f *follower[Item, List]) list(ctx context.Context) error {
	options := f.Selector
	if f.FromNow {
		options.Limit = 1
	}
	list, err := f.source.List(ctx, options)
	if err != nil {
		return err
	}
	if f.version, err = meta.NewAccessor().ResourceVersion(list); err != nil || f.FromNow {
		return err
	}
	missing := f.known
	f.known = map[types.UID]Item{}
	var items []Item
	if err := meta.EachListItem(list, func(object runtime.Object) error {
		item := object.(Item)
		delete(missing, item.GetUID())
		items = append(items, item)
		return nil
	}); err != nil {
		return err
	}
	for _, item := range missing {
		f.report(item, true)
	}
	for _, item := range items {
		f.report(item, false)
	}
	return nil
}

func (f *follower[Item, List]) drain(stream watch.Interface) error {
	defer stream.Stop()
	for event := range stream.ResultChan() {
		item, ok := event.Object.(Item)
		if event.Type == watch.Error || !ok {
			return apierrors.FromObject(event.Object)
		}
		f.version = item.GetResourceVersion()
		if event.Type != watch.Bookmark {
			f.report(item, event.Type == watch.Deleted)
		}
	}
	return nil
}

func (f *follower[Item, List]) report(item Item, deleted bool) {
	if deleted || f.FromNow {
		delete(f.known, item.GetUID())
	} else {
		f.known[item.GetUID()] = item
	}
	f.Changed(item, deleted)
}

// Named selects one object.
func Named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: "metadata.name=" + name}
}
