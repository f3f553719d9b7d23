// Java takes the place of a JVM in an image. Once it has seen its jar, it runs the stand-in that lies beside it.
package main

import (
	"archive/zip"
	"log"
	"os"
	"slices"
	"syscall"
)

func main() {
	if _, err := zip.OpenReader(os.Args[slices.Index(os.Args, "-jar")+1]); err != nil {
		log.Fatal(err)
	}
	log.Println("options:", os.Getenv("JAVA_TOOL_OPTIONS"))
	log.Fatal(syscall.Exec("./spawner", []string{"spawner", "stand-in", "--bind", "0.0.0.0", "--game-length", "1s"}, os.Environ()))
}
