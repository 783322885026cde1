//go:build !linux && !darwin

package perflock

import "errors"

func identify(int) (Peer, error) { return Peer{}, errors.ErrUnsupported }
