//go:build !linux

package service

func (p *Process) ownUsage() Usage { return Usage{} }
