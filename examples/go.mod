module github.com/tare/tare/examples

go 1.24
