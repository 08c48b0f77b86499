package aws

import "time"

// Lifetimes are the days that the template's lifecycle rules must have.
var Lifetimes = lifetimes

// Age makes the cached settings older.
func (s *Secret) Age(d time.Duration) { s.expires = s.expires.Add(-d) }
