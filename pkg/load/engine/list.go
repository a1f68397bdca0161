package engine

// list is a queue whose members carry their own links, so that joining and leaving allocate nothing.
type list[T any] struct {
	first, last *node[T]
	length      int
}

// node is the place of one member in one list.
type node[T any] struct {
	member     *T
	prev, next *node[T]
	in         *list[T]
}

// front returns the first member, or nil.
func (l *list[T]) front() *T {
	if l.first == nil {
		return nil
	}
	return l.first.member
}

// pushBack moves n to the end of l, from wherever it is.
func (l *list[T]) pushBack(n *node[T]) {
	n.leave()
	n.in, n.prev = l, l.last
	if l.last == nil {
		l.first = n
	} else {
		l.last.next = n
	}
	l.last = n
	l.length++
}

// leave takes n out of its list, if it is in one.
func (n *node[T]) leave() {
	l := n.in
	if l == nil {
		return
	}
	if n.prev == nil {
		l.first = n.next
	} else {
		n.prev.next = n.next
	}
	if n.next == nil {
		l.last = n.prev
	} else {
		n.next.prev = n.prev
	}
	n.in, n.prev, n.next = nil, nil, nil
	l.length--
}
