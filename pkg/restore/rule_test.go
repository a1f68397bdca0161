package restore

import (
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	past   = "2020-01-01T00:00:00Z"
	future = "2040-01-01T00:00:00Z"
)

func marked(count, run, expires string) map[string]string {
	return map[string]string{CountAnnotation: count, RunAnnotation: run, ExpiresAnnotation: expires}
}

func mine() Claim { return Claim{UID: "uid", Run: "mine", Replicas: 2} }

func TestUndo(t *testing.T) {
	for name, c := range map[string]struct {
		server *fakeServer
		claim  Claim
		want   Outcome
		err    error
		// left means that the annotations must stay.
		left bool
	}{
		"the marker's count":        {server: newServer(0, FieldManager, marked("3", "mine", future)), claim: mine(), want: Outcome{Restored, 3}},
		"another's count":           {server: newServer(5, "hpa", marked("3", "mine", future)), claim: mine(), want: Outcome{Kept, 5}},
		"another's zero":            {server: newServer(0, "kubectl", marked("3", "mine", future)), claim: mine(), want: Outcome{Kept, 0}},
		"another run's marker":      {server: newServer(0, FieldManager, marked("3", "other", future)), claim: mine(), want: Outcome{Untouched, 0}, left: true},
		"another run's arm":         {server: newServer(2, "owner", map[string]string{ArmedAnnotation: "other"}), claim: mine(), want: Outcome{Untouched, 2}, left: true},
		"its own arm":               {server: newServer(2, "owner", map[string]string{ArmedAnnotation: "mine"}), claim: mine(), want: Outcome{Untouched, 2}},
		"a stripped marker":         {server: newServer(0, FieldManager, nil), claim: mine(), want: Outcome{Restored, 2}},
		"a mangled count":           {server: newServer(0, FieldManager, marked("x", "mine", future)), claim: mine(), want: Outcome{Restored, 2}},
		"a rollout undo":            {server: newServer(0, FieldManager, marked("9", "old", past)), claim: mine(), want: Outcome{Restored, 2}},
		"a parked workload":         {server: newServer(0, "owner", nil), claim: mine(), want: Outcome{Untouched, 0}},
		"a half-finished undo":      {server: newServer(3, FieldManager, nil), claim: mine(), want: Outcome{Untouched, 3}},
		"a namesake":                {server: newServer(0, FieldManager, marked("3", "mine", future)), claim: Claim{UID: "old", Run: "mine"}, want: Outcome{Action: Gone}, left: true},
		"revert of any run":         {server: newServer(0, FieldManager, marked("3", "other", future)), want: Outcome{Restored, 3}},
		"revert of a bare count":    {server: newServer(0, "tool", map[string]string{CountAnnotation: " 4\n"}), want: Outcome{Restored, 4}},
		"revert of a bad count":     {server: newServer(0, "tool", map[string]string{CountAnnotation: "-1"}), want: Outcome{Untouched, 0}, err: ErrNoCount, left: true},
		"revert of a huge count":    {server: newServer(0, "tool", map[string]string{CountAnnotation: "2147483648"}), want: Outcome{Untouched, 0}, err: ErrNoCount, left: true},
		"revert with a lost marker": {server: newServer(0, FieldManager, nil), want: Outcome{Untouched, 0}, err: ErrMarkerLost, left: true},
	} {
		t.Run(name, func(t *testing.T) {
			version := c.server.version
			got, err := Undo(t.Context(), c.server, c.claim)
			require.ErrorIs(t, err, c.err)
			assert.Equal(t, c.want, got)
			assert.Equal(t, c.want.Replicas, c.server.object.Spec.Replicas)
			if c.left {
				assert.Equal(t, version, c.server.version)
				return
			}
			assert.Empty(t, c.server.object.Metadata.Annotations)
			assert.False(t, c.server.object.countIsOurs())
		})
	}
}

func TestOnlyAnExpiredMarkerAboveZeroIsOverwritten(t *testing.T) {
	var busy *BusyError
	for _, server := range []*fakeServer{
		newServer(0, FieldManager, marked("3", "other", future)), newServer(0, FieldManager, marked("3", "other", past)),
		newServer(3, "owner", marked("3", "other", future)), newServer(3, "owner", map[string]string{CountAnnotation: "3"}),
	} {
		require.ErrorAs(t, Arm(t.Context(), server, mine()), &busy)
	}
	server := newServer(3, "owner", marked("9", "other", past))
	require.NoError(t, Arm(t.Context(), server, mine()))
	original, _, err := Inject(t.Context(), server, mine(), time.Minute)
	require.NoError(t, err)
	assert.EqualValues(t, 3, original)
	assert.Equal(t, marked("3", "mine", "2030-01-01T00:01:01Z"), server.object.Metadata.Annotations)
}

// Two runs and a revert get in between each other's requests, and requests fail, in any order.
func TestNoInterleavingLosesTheCount(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	claims := []Claim{{UID: "uid", Run: "a", Replicas: 3}, {UID: "uid", Run: "b", Replicas: 3}}
	zeroes := 0
	for range 3000 {
		server, budget, armed := newServer(3, "owner", nil), 30, map[string]bool{}
		act := func() {
			switch claim := claims[random.IntN(2)]; random.IntN(6) {
			case 0, 1:
				if !armed[claim.Run] { // A restorer arms once.
					armed[claim.Run] = true
					_ = Arm(t.Context(), server, claim)
				}
			case 2, 3:
				if _, _, err := Inject(t.Context(), server, claim, time.Minute); err == nil {
					zeroes++
				}
			case 4:
				_, _ = Undo(t.Context(), server, claim)
			default:
				_, _ = Undo(t.Context(), server, Claim{})
			}
		}
		server.before = func() error {
			if budget--; budget > 0 && random.IntN(3) == 0 {
				act()
			}
			if budget > 0 && random.IntN(10) == 0 {
				return errors.New("cut off")
			}
			return nil
		}
		for budget > 0 {
			budget--
			act()
		}
		for _, claim := range claims {
			_, err := Undo(t.Context(), server, claim)
			require.NoError(t, err)
			_, _, err = Inject(t.Context(), server, claim, time.Minute)
			require.Error(t, err, "a run whose restorer has ended cannot inject")
		}
		require.EqualValues(t, 3, server.object.Spec.Replicas)
		require.Empty(t, server.object.Metadata.Annotations)
		require.False(t, server.object.countIsOurs())
	}
	assert.Greater(t, zeroes, 1000)
}

// serve runs a restorer on a server whose clock moves a second with each request, and returns how long it lived.
func serve(t *testing.T, server *fakeServer, each func(elapsed time.Duration) error) time.Duration {
	began := server.object.ReadAt
	server.before = func() error {
		server.object.ReadAt = server.object.ReadAt.Add(time.Second)
		return each(server.object.ReadAt.Sub(began))
	}
	(&Restorer{Order: Order{Claim: mine(), TTL: time.Hour}, Client: server, Log: io.Discard}).Serve(t.Context())
	assert.Empty(t, server.object.Metadata.Annotations)
	return server.object.ReadAt.Sub(began)
}

func TestARestorerDisarmsIfNoFaultComes(t *testing.T) {
	lived := serve(t, newServer(3, "owner", nil), func(time.Duration) error { return nil })
	assert.InDelta(t, InjectWithin, lived, float64(6*time.Second))
}

func TestARestartedRestorerWaitsForTheExpiryAndOutlastsAnOutage(t *testing.T) {
	server := newServer(0, FieldManager, marked("3", "mine", "2030-01-01T00:05:00Z"))
	lived := serve(t, server, func(elapsed time.Duration) error {
		switch {
		case elapsed == time.Minute:
			clear(server.object.Metadata.Annotations)
		case elapsed == 2*time.Minute:
			require.Equal(t, marked("3", "mine", "2030-01-01T00:05:00Z"), server.object.Metadata.Annotations)
			clear(server.object.Metadata.Annotations)
		case elapsed > 4*time.Minute && elapsed < 9*time.Minute:
			require.Zero(t, server.object.Spec.Replicas)
			return errors.New("cut off")
		}
		return nil
	})
	assert.EqualValues(t, 3, server.object.Spec.Replicas)
	assert.InDelta(t, 9*time.Minute, lived, float64(10*time.Second))
}
