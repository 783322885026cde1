package schedule

import (
	"iter"
	"sync"
)

// Users are a load's clients, each with connections or other state of its own.
type Users[U any] struct {
	New func(id int) U // is called for one at a time, with ids from zero

	// ByTurn frees a user after each turn, as suits a fixed rate. Otherwise a worker keeps its own.
	ByTurn bool

	mu   sync.Mutex
	made int
	idle []U
}

// Serve is one worker's loop. It has a user take each turn, until take returns false.
func (s *Users[U]) Serve(turns iter.Seq[Turn], take func(U, Turn) bool) {
	var user U
	var held bool
	for turn := range turns {
		if !held {
			user = s.take()
		}
		more := take(user, turn)
		held = !s.ByTurn
		if s.ByTurn {
			s.free(user)
		}
		if !more {
			break
		}
	}
	if held {
		s.free(user)
	}
}

// All returns every user. No worker may be running.
func (s *Users[U]) All() []U { return s.idle }

// take returns the latest that fell idle, so that a low rate keeps a few connections warm and opens no more.
func (s *Users[U]) take() U {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.idle) - 1
	if last < 0 {
		s.made++
		return s.New(s.made - 1)
	}
	user := s.idle[last]
	s.idle = s.idle[:last]
	return user
}

func (s *Users[U]) free(user U) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, user)
}
