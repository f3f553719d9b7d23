// Package controller runs networks: it decides their commands, makes the decisions
// durable, and turns them into orders.
//
// A [Replica] is one controller's copy of every network. For each [Network] it
// follows the log, and it is also the [Owner] of those that the cluster assigns to
// it. Commands enter through the network's [Gateway], which hands them to the
// owner, here or on another controller.
//
// Calls run one way: the gateway and the owner use the follower, and the follower
// knows of neither. The sub-packages are services that a replica runs beside them.
package controller
