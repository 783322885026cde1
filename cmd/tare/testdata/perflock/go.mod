// This module builds perflock for the tests of tare lock.
module example.com/perflock

go 1.26.0

require github.com/aclements/perflock v0.0.0-20240209181333-b67f3f23152f

require inet.af/peercred v0.0.0-20210906144145-0893ea02156a // indirect

tool github.com/aclements/perflock/cmd/perflock

replace inet.af/peercred => ./peercred
