module inet.af/peercred

go 1.26.0
