package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"
	"strings"
)

// A file is lines of text, whose fields are separated by tabs:
//
//	tare-history 1
//	{"run": {...}}    or    {"note": {...}}
//	package  "example.com/m"
//	"Encode"  PROCS  CODE  SOURCE  then for each unit  "sec/op"  N  VALUE  REFERENCE  ERROR
//	end CRC32
//
// One line for each benchmark lets a query pass over the others without parsing
// them. Names are Go string literals, so a carriage return can only be git's doing,
// and the checksum leaves those out.
const (
	magic   = "tare-history "
	version = 1

	packageMark = "package\t"
	endMark     = "end "
	unitFields  = 5
)

// A record is the content of a file. It has one of the two.
type record struct {
	Entry *Entry `json:"run,omitempty"`
	Note  *Note  `json:"note,omitempty"`
}

// A newerError is the version of a file that a later tare wrote.
type newerError int

func (v newerError) Error() string {
	return fmt.Sprintf("has format version %d, and this tare reads up to %d; upgrade tare", int(v), version)
}

func (r record) encode() ([]byte, error) {
	header, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	text := fmt.Appendf(nil, "%s%d\n%s", magic, version, header)
	if r.Entry != nil {
		text = appendReadings(text, r.Entry.Readings)
	}
	text = append(text, '\n')
	return append(text, ending(text)...), nil
}

// appendReadings starts a new line for each package and benchmark.
func appendReadings(text []byte, readings []Reading) []byte {
	for i, r := range readings {
		if i == 0 || r.Package != readings[i-1].Package {
			text = fmt.Appendf(text, "\n%s%q", packageMark, r.Package)
		}
		if i == 0 || *r.Benchmark != *readings[i-1].Benchmark {
			text = fmt.Appendf(text, "\n%q\t%d\t%c\t%x", r.Name, r.Procs, r.Code, r.Source)
		}
		text = fmt.Appendf(text, "\t%q\t%d\t%s\t%s\t%.2g", r.Unit, r.N, r.digits(r.Value), r.digits(r.Reference), r.Error)
	}
	return text
}

// digits writes one of r's means, in full only if every digit of it means something.
func (r Reading) digits(mean float64) string {
	switch {
	case math.IsNaN(mean):
		return "-"
	case r.Error == 0:
		return strconv.FormatFloat(mean, 'g', 15, 64)
	}
	return strconv.FormatFloat(mean, 'g', 6, 64)
}

func ending(body []byte) string { return fmt.Sprintf("%s%08x\n", endMark, crc32.ChecksumIEEE(body)) }

// A decoder reads many files, and keeps one copy of the names that they share. So a
// query matches each name once, and not once for each of thousands of runs.
type decoder struct {
	want func(*Benchmark) bool

	// By the text of a package's line, and then by that of the name and procs.
	// A benchmark that is not wanted is nil.
	benchmarks map[string]map[string]*Benchmark
	units      map[string]string
	scratch    []Reading
}

func newDecoder(want func(*Benchmark) bool) *decoder {
	return &decoder{want: want, benchmarks: make(map[string]map[string]*Benchmark), units: make(map[string]string)}
}

// decode keeps no reference to data.
func (d *decoder) decode(data []byte) (r record, err error) {
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r"), nil)
	}
	first, _, _ := bytes.Cut(data, []byte("\n"))
	number, marked := bytes.CutPrefix(first, []byte(magic))
	switch v, err := strconv.Atoi(string(number)); {
	case !marked || err != nil || v < 1:
		return r, errors.New("it does not start as a history's files do")
	case v > version:
		return r, newerError(v)
	}
	body := data[:bytes.LastIndex(data, []byte("\n"+endMark))+1]
	if len(body) == 0 || string(data[len(body):]) != ending(body) {
		return r, errors.New("it was cut short or edited")
	}

	header, lines, _ := bytes.Cut(body[len(first)+1:], []byte("\n"))
	if err := json.Unmarshal(header, &r); err != nil {
		return r, err
	}
	switch {
	case r.Note != nil && r.Entry == nil && r.Note.Commit.Hash != "":
		return r, nil
	case r.Entry == nil || r.Note != nil || r.Entry.Commit.Hash == "":
		return r, errors.New("it holds neither a run nor a note of a commit")
	case d.want != nil:
		d.scratch, err = d.readings(d.scratch[:0], lines)
		r.Entry.Readings = append(r.Entry.Readings, d.scratch...) // with no room to spare
	}
	return r, err
}

// readings appends those in the lines that follow a file's header.
func (d *decoder) readings(readings []Reading, lines []byte) (_ []Reading, err error) {
	var quotedPackage string
	var known map[string]*Benchmark
	number := 2
	for line := range bytes.Lines(lines) {
		number++
		line = line[:len(line)-1]
		if quoted, ok := bytes.CutPrefix(line, []byte(packageMark)); ok {
			quotedPackage = string(quoted)
			known = d.benchmarks[quotedPackage]
			if known == nil {
				known = make(map[string]*Benchmark)
				d.benchmarks[quotedPackage] = known
			}
			continue
		}
		end := bytes.IndexByte(line, '\t') + 1
		end += max(bytes.IndexByte(line[end:], '\t'), 0)
		b, ok := known[string(line[:end])]
		if !ok {
			if b, err = d.benchmark(quotedPackage, string(line[:end])); err == nil {
				known[string(line[:end])] = b
			}
		}
		if b != nil {
			readings, err = d.values(readings, b, string(line[end:]))
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return readings, nil
}

func (d *decoder) benchmark(quotedPackage, nameAndProcs string) (*Benchmark, error) {
	quoted, digits, _ := strings.Cut(nameAndProcs, "\t")
	pkg, errPackage := strconv.Unquote(quotedPackage)
	name, errName := strconv.Unquote(quoted)
	procs, errProcs := strconv.Atoi(digits)
	if errPackage != nil || errName != nil || errProcs != nil {
		return nil, errors.New("it names no benchmark")
	}
	if pkg == "" {
		name = withoutSecrets(name) // it is a command line
	}
	if b := (&Benchmark{pkg, name, procs}); d.want(b) {
		return b, nil
	}
	return nil, nil
}

// values appends the readings in the rest of a benchmark's line.
func (d *decoder) values(readings []Reading, b *Benchmark, rest string) ([]Reading, error) {
	fields := strings.Split(rest, "\t")
	if len(fields)%unitFields != 3 || len(fields[1]) != 1 {
		return nil, errors.New("it has the wrong number of fields")
	}
	source, err := strconv.ParseUint(fields[2], 16, 32)
	sound := err == nil
	number := func(text string) float64 {
		v, err := strconv.ParseFloat(text, 64)
		sound = sound && err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
		return v
	}
	for f := fields[3:]; len(f) > 0; f = f[unitFields:] {
		unit, ok := d.units[f[0]]
		if !ok {
			if unit, err = strconv.Unquote(f[0]); err != nil {
				return nil, errors.New("it names no unit")
			}
			d.units[f[0]] = unit
		}
		r := Reading{
			Benchmark: b, Unit: unit, Code: Code(fields[1][0]), Source: uint32(source),
			N: int(number(f[1])), Value: number(f[2]), Reference: math.NaN(), Error: number(f[4]),
		}
		if f[3] != "-" {
			r.Reference = number(f[3])
		}
		if !sound || r.N < 1 || r.Error < 0 {
			return nil, fmt.Errorf("its values in %s are not numbers", unit)
		}
		readings = append(readings, r)
	}
	return readings, nil
}
