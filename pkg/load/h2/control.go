package h2

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/net/http2"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// maxAcks bounds the answers that pile up for a server that writes but does not read.
const maxAcks = 10_000

var errFlood = errors.New("the server sends PING or SETTINGS faster than it reads the answers")

func (c *conn) onSettings(frame *http2.SettingsFrame) error {
	if frame.IsAck() {
		return nil
	}
	streams, changed := uint32(maxStreams), !c.settled
	err := frame.ForeachSetting(func(setting http2.Setting) error {
		switch setting.ID {
		case http2.SettingMaxConcurrentStreams:
			streams, changed = min(setting.Val, maxStreams), true
		case http2.SettingHeaderTableSize:
			c.heads.resizeTable(setting.Val)
		case http2.SettingInitialWindowSize:
			for _, s := range c.streams {
				s.window += int64(setting.Val) - c.streamWindow
			}
			c.streamWindow = int64(setting.Val)
		}
		return setting.Valid()
	})
	if err != nil {
		return fmt.Errorf("the server sent bad SETTINGS: %w", err)
	}
	c.settled = true
	_ = c.framer.WriteSettingsAck()
	if changed {
		c.owner.Allow(int(streams))
	}
	return c.acknowledged()
}

func (c *conn) onPing(frame *http2.PingFrame) error {
	if frame.IsAck() {
		return nil
	}
	_ = c.framer.WritePing(true, frame.Data)
	return c.acknowledged()
}

func (c *conn) acknowledged() error {
	c.socket.WantWrite()
	if c.acks++; c.acks > maxAcks {
		return errFlood
	}
	return nil
}

func (c *conn) onWindowUpdate(frame *http2.WindowUpdateFrame) {
	if frame.StreamID == 0 {
		c.window += int64(frame.Increment)
	} else if s := c.streams[frame.StreamID]; s != nil {
		s.window += int64(frame.Increment)
	}
	if len(c.uploads) > 0 {
		c.socket.WantWrite()
	}
}

func (c *conn) onReset(frame *http2.RSTStreamFrame) {
	s := c.streams[frame.StreamID]
	switch {
	case s == nil:
	case frame.ErrCode == http2.ErrCodeRefusedStream:
		c.finish(frame.StreamID, s, wire.TurnedAway())
	default:
		c.finish(frame.StreamID, s, wire.Outcome{Class: load.Reset, Err: fmt.Errorf("the server reset the stream with %s", frame.ErrCode)})
	}
}

func (c *conn) onGoAway(frame *http2.GoAwayFrame) {
	outcome := wire.TurnedAway()
	outcome.Handover = frame.LastStreamID > 0 && frame.ErrCode == http2.ErrCodeNo
	c.turnAway(func(id uint32, _ *stream) bool { return id > frame.LastStreamID }, outcome)
}

// turnAway drains the connection and ends its unprocessed calls, oldest first, as they will go again.
func (c *conn) turnAway(unprocessed func(uint32, *stream) bool, outcome wire.Outcome) {
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(c.streams)), func(id uint32) bool { return !unprocessed(id, c.streams[id]) })
	c.owner.Drain()
	for _, id := range ids {
		c.finish(id, c.streams[id], outcome)
	}
}
