package forecast

import "slices"

// Samples keeps the latest few measurements of something. The zero value has none.
type Samples[N ~int | ~int64] struct {
	latest [15]N
	taken  int
}

// Add drops the oldest to make room.
func (s *Samples[N]) Add(sample N) {
	s.latest[s.taken%len(s.latest)] = sample
	s.taken++
}

// Median is not moved by an odd one out, such as a boot that had to pull an image. It is zero if there are none.
func (s Samples[N]) Median() N {
	kept := s.latest[:min(s.taken, len(s.latest))]
	if len(kept) == 0 {
		return 0
	}
	slices.Sort(kept) // of a copy
	return kept[(len(kept)-1)/2]
}

// Clump is, for samples that are sizes of parties, the size of the average player's party. It is one if there are none.
func (s Samples[N]) Clump() float64 {
	var players, squares N
	for _, size := range s.latest {
		players, squares = players+size, squares+size*size
	}
	return float64(max(squares, 1)) / float64(max(players, 1))
}
