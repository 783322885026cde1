// Labeler is a service for tare macro to measure. GET /label_object?object_id=ID
// reads an object with an integer on each line, and returns their sum and its checksum.
// It reads the whole object first, or streams it if LABELER is "stream".
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"log"
	"net/http"
	_ "net/http/pprof"
	"os"
	"time"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the `address` to serve")
	location := flag.String("store", ".", "a folder, or the `URL` of a bucket of S3 that needs no signature")
	seed := flag.String("seed", "", "store two million integers as the object with this `id`, and exit")
	flag.Parse()

	objects := openStore(*location)
	if *seed != "" {
		if err := objects.put(context.Background(), *seed, integers(2_000_000)); err != nil {
			log.Fatal(err)
		}
		return
	}
	s := &server{objects: objects, label: labelWhole}
	if os.Getenv("LABELER") == "stream" {
		s.label = labelStream
	}
	http.HandleFunc("GET /label_object", s.labelObject)
	http.Handle("GET /metrics", &s.metrics)
	log.Println("listening on", *listen)
	log.Fatal(http.ListenAndServe(*listen, nil))
}

type server struct {
	objects store
	label   labeler
	metrics metrics
}

func (s *server) labelObject(w http.ResponseWriter, r *http.Request) {
	start, id := time.Now(), r.URL.Query().Get("object_id")
	if !fs.ValidPath(id) || id == "." {
		http.Error(w, "object_id must name an object", http.StatusBadRequest)
		return
	}
	object, err := s.objects.get(r.Context(), id)
	var l label
	if err == nil {
		defer object.Close()
		l, err = s.label(object)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		http.Error(w, "there is no such object", http.StatusNotFound)
	case err != nil:
		log.Printf("label %q: %v", id, err)
		http.Error(w, "the object could not be labelled", http.StatusInternalServerError)
	default:
		l.ObjectID = id
		s.metrics.observe(time.Since(start), l.size)
		w.Header().Set("Content-Type", "application/json")
		json.NewEncoder(w).Encode(l)
	}
}
