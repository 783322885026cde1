//go:build server

// This shape is apart because net/http takes long to compile.

package main

import (
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

func init() { shapes["server"] = server }

func server() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { work(100) }))
	for range 20 {
		time.Sleep(5 * time.Millisecond)
		reply, err := http.Get("http://" + listener.Addr().String())
		if err != nil {
			log.Fatal(err)
		}
		io.Copy(io.Discard, reply.Body)
		reply.Body.Close()
	}
}
