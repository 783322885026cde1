module github.com/tare/tare/examples/labeler

go 1.24
