// Package search is an HTTP handler in three versions, each a step from the last,
// for tare to compare and explain:
//
//	tare why -bench Append -vs Prealloc ./search
//	tare why -bench Prealloc -vs Encoder ./search
package search

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
)

// An Item is something to be found.
type Item struct {
	ID    int    `json:"id"`
	Title string `json:"title"`
	Shelf string `json:"shelf"`
}

// A Catalogue answers with the items whose titles hold the query q.
type Catalogue []Item

// Append lets the list of matches grow, and encodes it into a new buffer.
func (c Catalogue) Append(w http.ResponseWriter, r *http.Request) {
	marshal(w, c.find(r, []Item{}))
}

// Prealloc makes room for the matches first.
func (c Catalogue) Prealloc(w http.ResponseWriter, r *http.Request) {
	marshal(w, c.find(r, make([]Item, 0, len(c))))
}

// Encoder also reuses an encoder and its buffer.
func (c Catalogue) Encoder(w http.ResponseWriter, r *http.Request) {
	encode(w, c.find(r, make([]Item, 0, len(c))))
}

func (c Catalogue) find(r *http.Request, found []Item) []Item {
	query := r.URL.Query().Get("q")
	for _, item := range c {
		if strings.Contains(item.Title, query) {
			found = append(found, item)
		}
	}
	return found
}

func marshal(w http.ResponseWriter, found []Item) {
	body, err := json.Marshal(found)
	reply(w, body, err)
}

type encoder struct {
	*json.Encoder
	buffer bytes.Buffer
}

var encoders = sync.Pool{New: func() any {
	e := new(encoder)
	e.Encoder = json.NewEncoder(&e.buffer)
	return e
}}

func encode(w http.ResponseWriter, found []Item) {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.buffer.Reset()
	err := e.Encode(found)
	reply(w, e.buffer.Bytes(), err)
}

func reply(w http.ResponseWriter, body []byte, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Write(body)
}
