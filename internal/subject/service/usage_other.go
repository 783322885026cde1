//go:build !linux

package service

func (p *local) ownUsage() Usage { return Usage{} }
