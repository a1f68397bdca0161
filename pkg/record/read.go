package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxLineBytes bounds one event. The largest, a reading of 5,000 pods, is under 1 MiB.
	MaxLineBytes = 16 << 20
	// maxAt is far beyond the longest load, and near enough for no sum of times to overflow.
	maxAt = 365 * 24 * time.Hour
)

var errNotRecording = errors.New("not a recording: its first line must be the run event that --record writes")

// Text reads a file that a shell or an editor may have saved with a byte order mark.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Begins reports whether r begins as a recording of any format does.
func Begins(r io.Reader) bool {
	var first line[json.RawMessage]
	return json.NewDecoder(Text(io.LimitReader(r, MaxLineBytes))).Decode(&first) == nil && first.Kind == (&Run{}).kind()
}

// Read hands each entry of a recording to each. A last line that was cut short is dropped:
// the recording then has no End.
func Read(r io.Reader, each func(Entry) error) error {
	kinds := map[string]reflect.Type{}
	for _, event := range blanks() {
		kinds[event.kind()] = reflect.TypeOf(event).Elem()
	}
	scanner := bufio.NewScanner(Text(r))
	scanner.Buffer(make([]byte, 64<<10), MaxLineBytes)
	lineEnded := true
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := bufio.ScanLines(data, atEOF)
		lineEnded = advance == 0 || data[advance-1] == '\n'
		return advance, token, err
	})

	number, entries := 0, 0
	for scanner.Scan() {
		number++
		if len(bytes.TrimSpace(scanner.Bytes())) == 0 {
			continue
		}
		if entry, ok := generatorLine(scanner.Bytes()); ok && entries > 0 {
			if err := each(entry); err != nil {
				return fmt.Errorf("line %d is damaged: %w", number, err)
			}
			continue
		}
		var raw line[json.RawMessage]
		if err := json.Unmarshal(scanner.Bytes(), &raw); err != nil {
			switch {
			case entries == 0:
				return errNotRecording
			case !lineEnded:
				return nil
			}
			return fmt.Errorf("line %d is damaged: %w", number, err)
		}
		if err := checkPlace(raw, entries == 0); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		kind, known := kinds[raw.Kind]
		if !known {
			return fmt.Errorf("line %d: unknown kind of event %q: it is damaged, or needs a newer kubectl scale-sentry", number, raw.Kind)
		}
		event := reflect.New(kind).Interface().(Event)
		err := json.Unmarshal(raw.Data, event)
		if err == nil {
			err = each(Entry{At: raw.At, Event: event})
		}
		if err != nil {
			return fmt.Errorf("line %d is damaged: %w", number, err)
		}
		entries++
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than %d MiB", number+1, MaxLineBytes>>20)
	case err == nil && entries == 0:
		return errors.New("not a recording: it is empty")
	default:
		return err
	}
}

// generatorLine decodes in one pass the kind that a long recording is made of. Whatever is amiss
// with a line is left for the general way to say.
func generatorLine(text []byte) (Entry, bool) {
	const headBytes = 64
	var whole line[GeneratorLine]
	ok := bytes.Contains(text[:min(len(text), headBytes)], []byte(`"kind":"line"`)) && json.Unmarshal(text, &whole) == nil &&
		whole.Kind == whole.Data.kind() && checkPlace(whole, false) == nil
	return Entry{At: whole.At, Event: &whole.Data}, ok
}

func checkPlace[Data any](raw line[Data], first bool) error {
	isRun := raw.Kind == (&Run{}).kind()
	switch {
	case raw.FormatVersion > FormatVersion:
		return fmt.Errorf("the recording has format %d and this build reads up to %d: upgrade kubectl scale-sentry", raw.FormatVersion, FormatVersion)
	case first && (!isRun || raw.FormatVersion < 1):
		return errNotRecording
	case !first && isRun:
		return errors.New("a second run begins here: a recording holds one")
	case raw.At < 0 || raw.At > maxAt:
		return fmt.Errorf("it is damaged: its time is %s", raw.At)
	default:
		return nil
	}
}
