package spawner.bridge.server;

import java.util.function.Consumer;
import spawner.bridge.Assignment;
import spawner.bridge.SpawnerException;
import spawner.bridge.link.Controllers;
import spawner.bridge.link.Pace;
import spawner.bridge.link.Reply;
import spawner.bridge.link.Request;
import spawner.bridge.link.Worker;

/** Waits at the controller for the assignment to change, where the stream cannot be had. */
final class AssignmentPoll implements Worker.Round {
  private final String instanceId;
  private final Controllers controllers;
  private final Pace pace;
  private final Consumer<Assignment> reader;

  /** The last version heard, not the highest: a controller that lags waits only on its own. */
  private long heard;

  AssignmentPoll(String instanceId, Controllers controllers, Pace pace, Consumer<Assignment> reader) {
    this.instanceId = instanceId;
    this.controllers = controllers;
    this.pace = pace;
    this.reader = reader;
  }

  @Override
  public void run() throws InterruptedException {
    long before = heard;
    long began = System.nanoTime();
    var request = Request.of("GET", "/instances/%s/assignment?after=%s&wait=%sms", instanceId, heard, pace.hold().toMillis());
    Reply reply = controllers.call(request, pace.hold(), System.nanoTime(), () -> true);
    if (reply.refusedWith(SpawnerException.NO_ASSIGNMENT)) {
      heard = 0;
    } else {
      Assignment assignment = reply.as(Assignment.class);
      heard = assignment.version();
      reader.accept(assignment);
    }
    // An early answer with no news comes from a controller that is closing or behind.
    if (heard <= before && System.nanoTime() - began < pace.quiet().toNanos() / 2) {
      pace.pause(3);
    }
  }
}
