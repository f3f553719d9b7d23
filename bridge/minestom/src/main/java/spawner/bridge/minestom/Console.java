package spawner.bridge.minestom;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.Executor;
import java.util.logging.Logger;
import net.minestom.server.MinecraftServer;
import net.minestom.server.command.builder.CommandResult;

/** Runs the lines of standard input as commands, which is how Spawner stops a server and operators reach it. */
record Console(Executor gameThread, Logger log) {
  void listen() {
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Thread.ofPlatform().name("spawner-console").daemon().start(() -> input.lines().map(String::strip).forEach(this::obey));
  }

  private void obey(String line) {
    if (line.equals("stop")) { // Not on the game thread, which may hang.
      MinecraftServer.stopCleanly();
      System.exit(0);
    } else if (!line.isEmpty()) {
      gameThread.execute(() -> run(line));
    }
  }

  private void run(String line) {
    var commands = MinecraftServer.getCommandManager();
    if (commands.execute(commands.getConsoleSender(), line).getType() != CommandResult.Type.SUCCESS) {
      log.warning("Unknown or incomplete command: " + line);
    }
  }
}
