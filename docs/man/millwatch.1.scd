millwatch(1)

# NAME

millwatch - set up and use the millwatch service

# SYNOPSIS

*millwatch* [*-c* _CONFIG_] _COMMAND_ [_ARGUMENT_...]

# DESCRIPTION

The service *millwatchd*(8) estimates what the lab will measure, and compares machines
with their healthy behaviour. *millwatch* has all the commands for working with it.
They reach the service and its stored data in the config's *state_dir*, so you must be
in the group _millwatch_. The manual in _/usr/share/doc/millwatch_ shows each task
with examples. Its _index.md_ explains the terms.

A _TIME_ is ISO 8601, *now*, *-3h* (three hours ago) or *06:10* (the last time that it
was 06:10). Without an offset, it is in the config's time zone. A _DURATION_ is a
number with *ms*, *s*, *min*, *h*, *d*, *w* or *y*. Where a command takes one
_MONITOR_, you can write *IB* for *press1.IB* if nothing else has that name.

Results go to standard output, and messages go to standard error.

# COMMON OPTIONS

*-c*, *--config* _CONFIG_
	The config; see *millwatch.yaml*(5). The default is _/etc/millwatch/millwatch.yaml_.

*--json*
	Print JSON, with times in UTC and *null* for what is unknown.

*--help*
	List the commands, or describe one.

*--version*
	Print the version.

# COMMISSIONING

## init

*millwatch* *init* _HISTORY_... *--lab* _SHEET_ [*--out* _FILE_]

Writes a first config from a history and a lab sheet. It guesses the tags, when the
line runs, the products and their codes, and the lab's properties with their
specimens. It then says what it guessed and what to run next. It never replaces a
file. It also takes the FILE OPTIONS. *--timezone* and *--reported-after* are written
into the config.

*--lab* [_PROPERTY_=]_SHEET_
	The lab's results. Repeat it for sheets with other properties. If a sheet has only
	one property, _PROPERTY_ gives it a name.
*--ignore* _COLUMN_
	Use this column neither as a tag nor as a property; may repeat.
*--out* _FILE_
	The config to write, or - for standard output (default: that of *-c*, else
	millwatch.yaml).

## check

*millwatch* *check*

Checks the config and its model files, and prints the poll plan. It lists every
mistake with its file and line, and then ends with status 2. It also lists the
products that have no limit, and says what an edit will do to the history, models and
baselines. It contacts no device. The service does not need to be running.

## probe

*millwatch* *probe* [*--count* _N_] [*--link* _NAME_ | _TAG_...]

Reads the devices without the service, and shows each tag's raw words and value. For a
single _TAG_, it also shows the value in all four byte orders and at the neighbouring
addresses. Derived tags are calculated from the polled ones.

The exit status is 1 if a tag has no good value in the last poll. That does not
include a derived tag whose *when* is false, or a rate that needs a larger *--count*.

*--count* _N_
	Poll N times, at each link's period (default 1).
*--link* _NAME_
	Only this link's tags.

## import

*millwatch* *import* [_HISTORY_...] [*--lab* [_MONITOR_=]_FILE_]...++
*millwatch* *import* *--list*++
*millwatch* *import* *--undo* _ID_

Loads process history and lab sheets into the store, so that models can be trained at
once. A column goes to the tag that has its name, or that has it as *history*, and
must hold engineering units. Importing a file twice changes nothing. A changed lab row
is a correction. It also takes the FILE OPTIONS.

*--lab* [_MONITOR_=]_FILE_
	A lab sheet, read as the monitor's *lab* keys describe; may repeat. With a line's
	name, or with no name, it is read for all the line's properties. Separate several
	names with commas.
*--resaved*
	This is the lab's latest version of the sheet, so a row may undo an earlier
	correction.
*--watched*
	Read the sheet as the service does in a watched folder. It may have no results or
	no reporting times, and a row that is left out is an error.
*--dry-run*
	Read the files and report on them, but store nothing.
*--list*
	List the imports so far.
*--undo* _ID_
	Take back what an import added or changed.

## replay

*millwatch* *replay* _HISTORY_... *--start* _TIME_ *--lab* _FILE_++
*millwatch* *replay* _HISTORY_... *--start* _TIME_ *--target* _COLUMN_++
*millwatch* *replay* *-c* _CONFIG_ [_HISTORY_...] *--start* _TIME_ [*--lab* [_MONITOR_=]_FILE_]++
*millwatch* *replay* *--as-recorded*

Shows what the service would have estimated, from history files or, if you name none,
from the store. The rows before *--start* are used for training. After that, each lab
result becomes known only when it was reported. For a lab target, the replay says
whether the sensors predict better than each product's recent results. With no config,
every other column is an input, and there is one estimate for each row. It also takes
the FILE OPTIONS.

*--start* _TIME_
	Where estimating begins (default: the first row).
*--lab* [_MONITOR_=]_FILE_
	Lab results, by default as time,reported,value; may repeat. As for *import*.
*--target* _COLUMN_
	A measured target to watch; may repeat.
*--ignore* _COLUMN_
	Not an input; may repeat.
*--running* _FORMULA_
	When the machine runs, such as 'speed > 0.2'.
*--events* _FILE_
	Known faults and repairs, as start,end,label.
*--step* [_MONITOR_=]_SIZE_
	Add a step to a measured target, such as 3 or 5%.
*--creep* [_MONITOR_=]_SIZE_
	Add a fault that grows by that much every 30 days.
*--onset* _TIME_
	When the added faults begin (default: halfway from *--start* to the end).
*--out* _FILE_
	Write each period's estimate as CSV.
*--alerts* _FILE_
	Write the alerts as CSV.
*--report* _FILE.html_
	Write the scores with charts.
*--holds* _FILE_
	Write the holds as CSV, judged with the lab results that were known before their
	board could ship.
*--production* _FILE.html_
	Write the production report, as *millwatch report* does.
*--save-models* _DIR_
	Write each monitor's last models, for use under the key *models*.
*--as-recorded*
	Repeat what the service did, with its own configs, events and models, and count
	the estimates that differ.

## reload

*millwatch* *reload*

Makes the service read its config again, and waits for the outcome. History and alerts
are kept, and unchanged links stay connected. If the config has mistakes, they are
printed, and the old config stays in use.

# OPERATORS

## status

*millwatch* *status*

Shows the running service's estimates, active alerts, holds, links and tags. If there
are many tags, it shows only those that are not good. It works even while the config
file has mistakes.

*--tags*
	List every tag.

## alerts

*millwatch* *alerts* [_SUBJECT_] [*--kind* _KIND_] [*--from* _TIME_] [*--to* _TIME_] [*--count* _N_] [*--follow*]++
*millwatch* *alerts* *--standing*

Lists each time that an alert was raised, cleared or otherwise changed, oldest first.
It shows the latest 50, or all of them with *--from* or *--json*. _SUBJECT_ is a
monitor, a tag, a link or a line. Only *--standing* needs the running service.

*--kind* _KIND_
	Limit, drift, model, novelty, sensor, link, lab, system, unguarded or quality.
*--from* _TIME_
	From this time, such as -8h or 2027-01-04.
*--to* _TIME_
	Up to this time.
*--count* _N_
	Only the latest N.
*--follow*
	Go on printing new ones; with --json, one object a line.
*--standing*
	List the alerts that are active now, instead of the changes.

## ack

*millwatch* *ack* _SUBJECT_ [*--kind* _KIND_]

Records that you have seen the alerts of a monitor, a tag, a link or a whole line.
They stay active until their cause is gone.

*--kind* _KIND_
	Only alerts of this kind, such as limit.

## shelve

*millwatch* *shelve* _SUBJECT_ *--for* _DURATION_ *--reason* _TEXT_ [*--kind* _KIND_]++
*millwatch* *shelve* _SUBJECT_ *--until* _TIME_ *--reason* _TEXT_ [*--kind* _KIND_]++
*millwatch* *shelve* _SUBJECT_ *--undo* [*--kind* _KIND_]

Silences the alerts of a monitor, a tag, a link or a whole line for a while. They are
still recorded. *millwatch status* lists what is shelved.

*--for* _DURATION_
	How long, such as 8h or 2d.
*--until* _TIME_
	Up to when: ISO 8601, or 06:00 for the next such time.
*--reason* _TEXT_
	Why; it stays on record.
*--kind* _KIND_
	Only alerts of this kind, such as drift.
*--undo*
	End the shelving now.

## explain

*millwatch* *explain* _MONITOR_ [*--at* _TIME_] [*--cut*]

Shows a monitor's estimate at some time, with the causes, inputs and models behind it.

*--at* _TIME_
	ISO 8601, 06:10, -3h or now (the default).
*--cut*
	TIME is when a sample was cut: explain that board.

## advise

*millwatch* *advise* _MONITOR_|_LINE_ [*--risk* _FRACTION_] [*--minimize* *cost*|*target*]++
*millwatch* *advise* _MONITOR_|_LINE_ *--set* _NAME_=_VALUE_...

Suggests the cheapest settings of a monitor's adjustable inputs at which all the
line's properties meet their limits, and names the limit that prevents a cheaper
setting. It works from the running service's present state, and stays within what the
models have seen of the present product. It suggests no saving that could harm a
property whose failed-board alert is active. Nothing is written to a PLC.

*--risk* _FRACTION_
	The allowed chance of being past a limit (default 0.01).
*--minimize* _WHAT_
	Cost (the default for a lab target), or target.
*--set* _NAME_=_VALUE_
	Show what would happen at this setting, instead of advising; may repeat.

# THE LAB

## lab

*millwatch* *lab* *add* _MONITOR_ _VALUE_... [_MONITOR_ _VALUE_...]... *--at* _TIME_++
*millwatch* *lab* *list* [_MONITOR_] [*--from* _TIME_] [*--to* _TIME_] [*--all*] [*--held*]++
*millwatch* *lab* *samples* [_LINE_] [*--from* _TIME_] [*--to* _TIME_] [*--all*]++
*millwatch* *lab* *correct* _ID_ [_VALUE_...] [*--at* _TIME_] [*--alone*]++
*millwatch* *lab* *withdraw* _ID_ [*--sample*] [*--note* _TEXT_]++
*millwatch* *lab* *confirm* _ID_ [*--sample*] [*--note* _TEXT_]

*add* stores a board's results, and replies with their ids and with what had been
estimated. Give one _VALUE_ for each specimen, as 0.45 or 0,45. Their mean is the
result. A later test of the same board needs only its *--sample-id*. A result that
looks like a typing error is held for review until you *confirm* or *correct* it.

*correct* replaces all the specimens of a result. A new time, product or id applies to
the whole sample. *correct* and *withdraw* remove the old value's effect on the
models, and the old entry stays on record. *confirm* also brings back a withdrawn
result.

*list* has one row for each result, and *samples* has one for each board. These two do
not need the running service.

*--at* _TIME_
	When the sample was cut.
*--product* _NAME_
	The board's product, if the line has no tag for it.
*--sample-id* _TEXT_
	The lab's own name for the sample.
*--note* _TEXT_
	A remark to keep with it.
*--again*
	Add it even if the same result is on record.
*--alone*
	Correct only this result, and not the others of its sample.
*--sample*
	Withdraw or confirm all the results of its sample.
*--held*
	List only those that wait for review.
*--from* _TIME_
	List samples cut from this time.
*--to* _TIME_
	List samples cut up to this time.
*--all*
	Also list corrected and withdrawn entries.

## quality

*millwatch* *quality* [_MONITOR_|_LINE_] [*--product* _NAME_] [*--from* _TIME_] [*--to* _TIME_] [*--boards* _N_] [*--report* _FILE_]

Gives the statistics of each product and property over its last 30 boards: the mean,
the standard deviations between and within boards, and the 5% values. The 5% values
are the mean minus and plus Student's one-sided 95% t times the deviation between
boards. This is in the manner of EN 326, but claims no conformity with it. Held and
withdrawn results are not counted. The service does not need to be running.

*--product* _NAME_
	Only this product.
*--from* _TIME_
	All boards cut from this time.
*--to* _TIME_
	Boards cut up to this time.
*--boards* _N_
	The last N boards of each product.
*--report* _FILE_
	Write a page to print, with control charts and every board.

# QUALITY AND PRODUCTION

## holds

*millwatch* *holds* [*list*] [*--line* _LINE_] [*--from* _TIME_] [*--to* _TIME_] [*--all*]++
*millwatch* *holds* *release*|*downgrade*|*scrap* _ID_ *--by* _NAME_ [*--note* _TEXT_]

Lists the stretches of board that may be past a limit, with their orders, stacks and
volume, the reason, and where to retest. Later lab results may still clear a pending
hold. Any other hold stays open until a person releases, downgrades or scraps it. The
list does not need the running service.

*--line* _LINE_
	Only this line's holds.
*--from* _TIME_
	Only board made from this time, such as -8h or 2027-01-04.
*--to* _TIME_
	Only board made up to this time.
*--all*
	Also those that were closed or cleared.
*--by* _NAME_
	The person who decides.
*--note* _TEXT_
	Why, such as the result of a retest.

## board

*millwatch* *board* [_LINE_] *--at* _TIME_ [*--report* _FILE.html_]++
*millwatch* *board* [_LINE_] *--stack* _NUMBER_ [*--at* _TIME_] [*--report* _FILE.html_]

Shows what is on record about one board, for answering a complaint: its estimates,
nearest lab tests, holds, alerts and notes, and its inputs beside the product's usual
ones. If no estimate was given at the time, one is calculated and marked as
recomputed. It also works on imported history. The service does not need to be
running.

*--at* _TIME_
	When it was made, such as "2027-01-04 06:10" or -3h.
*--stack* _NUMBER_
	The last stack of that number, up to *--at* if that is given.
*--report* _FILE.html_
	Write a page to print.

## why

*millwatch* *why* _MONITOR_ *--from* _TIME_ [*--to* _TIME_] [*--against* _DURATION_]

Compares a period with the weeks before it, product by product. It says how far a lab
property moved, how much each input accounts for, and how much is unexplained. It also
lists the notes and gauge changes of that time. The service does not need to be
running.

*--from* _TIME_
	The period's start: ISO 8601, 06:10 or -7d.
*--to* _TIME_
	Its end; now by default.
*--against* _DURATION_
	How much of the time before to compare with; 4w by default.

## report

*millwatch* *report* [_LINE_] *--month* _MONTH_ [*--report* _FILE.html_]++
*millwatch* *report* [_LINE_] *--shift* _START_ [*--length* _DURATION_] [*--report* _FILE.html_]++
*millwatch* *report* [_LINE_] *--from* _TIME_ [*--to* _TIME_] [*--report* _FILE.html_]

Sums up a period for each product: the volume and resin, the margin over each limit,
the accuracy of the estimates, the failures caught and missed, the holds and their
outcome, and an estimate of the resin that could be saved. The service does not need
to be running. *replay --production* gives the same for a replay.

*--month* _MONTH_
	Such as 2027-01; or this, or last.
*--shift* _START_
	The shift that began then, such as 06:00 or "2027-01-04 22:00".
*--length* _DURATION_
	The length of the shift (default: 8h).
*--from* _TIME_
	The start of any other period.
*--to* _TIME_
	Its end (default: now).
*--report* _FILE.html_
	Write a page to print.

## export

*millwatch* *export* *samples* [_TAG_...]++
*millwatch* *export* *estimates* [_MONITOR_...]++
*millwatch* *export* *lab* [_MONITOR_...]++
*millwatch* *export* *alerts* [_SUBJECT_...]++
*millwatch* *export* *holds* [_LINE_]

Writes stored data as CSV, with times in UTC. *samples* are the tags' readings. If you
name a derived tag, it is calculated from the history. The service does not need to be
running.

*--from* _TIME_
	The first time, such as 2027-01-04 or -8h (default: the oldest).
*--to* _TIME_
	The last time (default: the newest).
*--out* _FILE_
	Write to this file instead of standard output.
*--long*
	For samples: write a row for each tag and time, with its quality.
*--all*
	For lab: include the entries that were corrected or withdrawn.
*--set-aside*
	For samples and estimates: write those that were set aside when the clock was set
	back.

# MAINTENANCE AND PLANT CHANGES

## baseline

*millwatch* *baseline* [*show*] [_SUBJECT_]++
*millwatch* *baseline* *start* _SUBJECT_ [*--from* _TIME_] [*--to* _TIME_]++
*millwatch* *baseline* *extend* _SUBJECT_ [*--from* _TIME_] [*--to* _TIME_]++
*millwatch* *baseline* *close* _SUBJECT_ *repaired*|*benign*|*sensor*

A baseline is the period of healthy running that a machine is compared with. _SUBJECT_
is a monitor with a measured target, or a whole line.

*show* says how far the measurement is from its baseline, and how small a fault can be
found. Without a subject it lists every measured target, the one to look at first at
the top. *start* learns a new baseline after maintenance, from now on or from a past
period that was healthy. *extend* adds conditions that the baseline has not seen, such
as a first winter. *close* ends a drift alert: as *repaired*, as *benign* to accept
the new level as normal, or as the fault of a *sensor*.

*--from* _TIME_
	The start of the healthy period.
*--to* _TIME_
	Its end.

## gauge

*millwatch* *gauge* _TAG_ *--from* _TIME_ [*--higher* _AMOUNT_|*--lower* _AMOUNT_] [*--factor* _NUMBER_]++
*millwatch* *gauge* *--undo* _ID_

Records that a gauge reads differently from some time on. The models then learn from
its earlier readings as the present gauge would have given them. The stored readings
do not change. With no arguments, it lists such changes.

*--from* _TIME_
	When it changed.
*--higher* _AMOUNT_
	It now reads this much higher, in the tag's units.
*--lower* _AMOUNT_
	It now reads this much lower.
*--factor* _NUMBER_
	It now reads this many times as much.
*--reason* _TEXT_
	Why; it stays on record.
*--undo* _ID_
	Take a change back.

## exclude

*millwatch* *exclude* _SUBJECT_ *--from* _TIME_ [*--to* _TIME_] *--reason* _TEXT_++
*millwatch* *exclude* *--undo* _ID_

Keeps a period of a tag or a monitor out of the models, for example while a gauge was
dirty. Nothing is deleted. With no arguments, it lists the exclusions.

*--from* _TIME_
	The period's start: ISO 8601, 06:10 or -3d.
*--to* _TIME_
	Its end (default now).
*--reason* _TEXT_
	Why; it stays on record.
*--undo* _ID_
	Learn from that period again.

## note

*millwatch* *note* _TEXT_ [*--at* _TIME_]++
*millwatch* *note* [*--from* _TIME_] [*--to* _TIME_]++
*millwatch* *note* *--undo* _ID_

Records a change in the plant, such as a new resin supplier. The first lab results
after it count for more. With no text, it lists the notes, and the changes of gauges,
tag definitions and the clock.

*--at* _TIME_
	When it happened (default now).
*--from* _TIME_
	List from this time.
*--to* _TIME_
	List up to this time.
*--undo* _ID_
	Take a note back.

## settle

*millwatch* *settle*++
*millwatch* *settle* _SUBJECT_|*--all* *keep*|*convert*|*discard*++
*millwatch* *settle* *--clock* [*--from* _TIME_]++
*millwatch* *settle* *--loss*

Says what the stored numbers mean after a change of units, scale or clock. With no
arguments, it lists the open questions. *keep* says that a tag's or a monitor's
earlier numbers are right as they are. *convert* turns them into the new scale or
units. *discard* stops using them, but deletes nothing. If products have new codes,
*convert* says that the PLC's codes changed, and *keep* that the config had them
wrong. Only *--clock* needs the running service.

*--all*
	Give every open question this answer.
*--factor* _NUMBER_
	With convert: multiply by this, instead of by the factor that follows from the old
	and new config.
*--offset* _NUMBER_
	With convert: add this after multiplying.
*--imported* *too*|*keep*
	Whether imported history is also converted or discarded. This is required if the
	tag has imported history and its units stay the same.
*--clock*
	Confirm that the PC's clock is right, although it is behind the stored data. If it
	is not behind, accept the stored times that are in doubt.
*--from* _TIME_
	With convert: when the product codes changed, if not when the config did.
	With --clock: the recorded time from which the clock was fast.
*--loss*
	Accept what the store has lost, and delete its damaged blocks.

# RUNNING THE LINE PC

## backup

*millwatch* *backup* _FILE_|_DIRECTORY_++
*millwatch* *backup* *--restore* _FILE_ [*--all*]

Copies the store while the service runs, or restores a copy. The backup is one file
with all history, lab results, alerts and models, the config, and the files that the
config names. In a directory, it is named after the date and time. It replaces an
earlier backup of the same name, but no other kind of file. A damaged copy never
replaces a backup.

*--restore*
	Put FILE in the store's place, keeping the old store beside it; stop the service
	first. Files of the site that are missing are put back too.
*--all*
	With --restore: also replace the config and other files that differ, as on a new
	PC.

## web

*millwatch* *web* [*--listen* _HOST_:_PORT_]++
*millwatch* *web* *user* _NAME_ [*--remove*]

Serves the dashboard at / and Prometheus metrics at /metrics until it is stopped.
Changing anything needs a login. On an address other than loopback, reading also needs
a login, and TLS is required. *web user* adds a user or sets a password, which it asks
for or reads from standard input.

*--listen* _HOST_:_PORT_
	Listen here, instead of at the config's *web.listen*.
*--remove*
	Remove the user.

## publish

*millwatch* *publish* [*--map*]

Sends estimates, alerts and holds to an MQTT broker, and serves them to an HMI over
Modbus TCP, as the config's *mqtt* and *hmi* sections say. It runs beside the service
until it is stopped.

*--map*
	Only list the HMI's registers.

# LOOKING AFTER THE MODELS

## models

*millwatch* *models* [*list*] [_MONITOR_] [*--from* _TIME_] [*--to* _TIME_]++
*millwatch* *models* *approve* _MONITOR_ [*--reason* _TEXT_]++
*millwatch* *models* *export* _MONITOR_ *--out* _FILE_ [*--model* _N_]++
*millwatch* *models* *show* _FILE_++
*millwatch* *models* *show* _MONITOR_ [*--model* _N_]

*list* shows each training with its number of rows, its error (RMSE) before and after,
and its verdict. *approve* puts the models that wait for approval into use. *export*
writes a file that a monitor can start from, under its key *models*. *show* describes
the models in a file or of a monitor. Only *approve* needs the running service.

*--from* _TIME_
	List rounds from this time.
*--to* _TIME_
	List rounds up to this time.
*--reason* _TEXT_
	Why you approve; it stays on record.
*--out* _FILE_
	Where to write; - for standard output.
*--model* _N_
	This model, instead of the one in use.

## retrain

*millwatch* *retrain* _MONITOR_

Asks the service to retrain a monitor now, and does not wait for the result. The new
models are refused if they are clearly worse than those in use. *millwatch models*
shows the verdict.

## rollback

*millwatch* *rollback* _MONITOR_ [*--model* _N_] [*--reason* _TEXT_]

Puts a monitor's previous models back into use, under a new number. Each further
rollback goes one step further back. Use *millwatch pin* to keep them from being
replaced.

*--model* _N_
	Go back to this model, as 'millwatch models' numbers them.
*--reason* _TEXT_
	Why; it stays on record.

## pin

*millwatch* *pin* _MONITOR_ [*--undo*]

Keeps a monitor's models from being replaced by retraining. Lab results still correct
the estimate's bias.

*--undo*
	Accept new models again.

# WITHOUT A PLANT

## demo

*millwatch* *demo* [*--keep*]

Runs the simulator, the service and the dashboard in a temporary folder, on loopback
only. It shows a press with five properties and four belts: their past data, live
estimates, an alert that is raised and cleared, and a retraining. It needs no config
and no root, and leaves nothing behind.

*--keep*
	Go on until Ctrl-C, with switches for faults on the dashboard.

## simulate

*millwatch* *simulate* [*--listen* _HOST_:_PORT_] [_OPTION_...]++
*millwatch* *simulate* *--out* _DIR_ [_OPTION_...]++
*millwatch* *simulate* *energy* [_NAME_=_VALUE_...]

Runs a simulated press line and conveyors as a Modbus server, or writes their data to
files. The example configs poll the server as they are. The server prints each lab
result as the command that would enter it.

*energy* prints a belt's Wh per tonne, for trying *millwatch optimize*. Its settings
are speed (1.4 to 3.6 m/s), feed (350 to 750 t/h), tension (20 to 80 kN) and
idler\_spacing (0.8 to 2 m).

*--listen* _HOST_:_PORT_
	Where to serve (default 127.0.0.1:1502).
*--speedup* _N_
	Serve a plant whose clock runs N times as fast.
*--all-properties*
	Serve a lab that tests five properties, on several specimens each.
*--out* _DIR_
	Write history.csv, lab.csv, boards.csv and truth.csv instead of serving.
*--for* _DURATION_
	How long (default: until interrupted; 30d for files).
*--start* _TIME_
	When the files start (default: so that they end now).
*--every* _DURATION_
	The spacing of the files' rows (default 1min).
*--belts* _N_
	How many belts the files hold (default 3).
*--seed* _N_
	Each seed gives a different plant (default 1).
*--changing-speed*
	The press line is often slowed down.
*--changing-hardener*
	The hardener dose varies.
*--wary-operator*
	An operator adds resin when the wood is poor.
*--seasons*
	The belts have summers and winters.
*--glue-loss* _FRACTION_
	Fault: the core's glue flow falls.
*--wet-core* _FRACTION_
	Fault: the chips' moisture rises.
*--hardener-loss* _FRACTION_
	Fault: the hardener's flow falls.
*--bad-resin* _FRACTION_
	Fault: the resin is weak, which no sensor sees.
*--wear* _FRACTION_
	Fault: the first belt's power rises, as by a seizing idler.
*--stall* _FRACTION_
	Fault: the first belt jams, and loses speed at full power.
*--slip* _FRACTION_
	Fault: the first belt slips on its drive pulley.
*--hot-gearbox* _FRACTION_
	Fault: the first belt's gearbox runs hot.
*--spillage* _FRACTION_
	Fault: the first belt spills, so a tonne takes more energy.
*--freeze* _SENSOR_
	Fault: a sensor keeps its last value.
*--fault-after* _DURATION_
	When the faults begin, in the plant's time (default 0).
*--fault-ramp* _DURATION_
	How long they take to reach their size (default 0).
*--fault-lasts* _DURATION_
	How long they last (default: to the end).

## train

*millwatch* *train* _TABLE_ *--target* _COLUMN_ *--out* _MODEL_

Trains a model on a table. Every other column of numbers, except the time, is a
candidate input. Lists of settings apply to the scaled inputs and target. Without a
list, the search uses values that suit the data. SVR stands for support vector
regression. It also takes the FILE OPTIONS.

*--target* _COLUMN_
	What to predict; may repeat.
*--out* _MODEL_
	The model file to write.
*--method* *auto*|*svr*|*nn*|*ridge*
	Auto (default) compares the three and their averages.
*--search* *grid*|*fast*|*fish*
	How the SVR's settings are found (default grid).
*--screen* *gra*|*gra-mean*|*off*
	Drop inputs by grey relational grade where that helps (default gra).
*--evolve* *off*|*weights*|*split*|*both*
	Genetic algorithms for the network (default off).
*--ignore* _COLUMN_
	Not an input; may repeat.
*--pin* _COLUMN_
	An input that is never screened out; may repeat.
*--skip-incomplete*
	Leave out rows with a missing number.
*--holdout* _FRACTION_
	Keep the last rows out of all fitting and choosing, and score on them.
*--report* _FILE.html_
	Draw the fit, the grades and the search.
*--folds* _N_
	Blocks for cross-validation, in file order (default 5).
*--seed* _N_
	The same seed gives the same model (default 1).
*--threads* _N_
	Default: the processors, up to 8; it does not change the model.
*--scaling* *range*|*standard*
	To [0, 1] (default; a network to [-1, 1]), or to mean 0 and deviation 1.
*--c* _LIST_
	SVR: the values of C to try, with commas between.
*--gamma* _LIST_
	SVR: the kernel's 1 / (2 sigma^2).
*--epsilon* _LIST_
	SVR: the tube's half width.
*--hidden* _LIST_
	Network: hidden neurons (default 4,8,16).
*--decay* _LIST_
	Network: weight decay.
*--penalty* _LIST_
	Ridge: the penalty.
*--networks* _N_
	Network: how many are averaged (default 10).
*--epochs* _N_
	Network: the most for one (default 400).
*--patience* _N_
	Network: stop after so many epochs without gain on validation rows; 0 never
	(default 50).
*--population* _N_
	Evolution: individuals (default 10).
*--generations* _N_
	Evolution: the most (default 100).
*--stall* _N_
	Evolution: stop after so many generations without gain (default 15).

## predict

*millwatch* *predict* _MODEL_ _TABLE_

Applies a model to each row of a table, matching the inputs by name. It writes CSV
with the columns row and estimate or, for several targets, estimate\_NAME. A row that
lacks an input gets an empty estimate. It also takes the FILE OPTIONS.

*--out* _FILE_
	Write there instead of to standard output.

## optimize

*millwatch* *optimize* *--vary* _NAME_=_LO_:_HI_... *--minimize*|*--maximize* *--budget* _N_ -- _PROGRAM_ [_ARG_...]

Looks for the best settings in few trials. It runs _PROGRAM_ without a shell, adds one
NAME=VALUE argument for each setting, and reads the last number that the program
prints. After some trials spread over the ranges, it repeatedly fits a model and
measures the most promising settings, until it reaches the goal or the budget. Run the
same command again to continue an interrupted run. It also takes the FILE OPTIONS.

*--vary* _NAME_=_LO_:_HI_
	A setting and its range; may repeat.
*--minimize*
	Look for the lowest number.
*--maximize*
	Look for the highest number.
*--budget* _N_
	The most times to run PROGRAM.
*--goal* _PERCENT_
	The prediction error to end at (default 0.99; 0 spends the budget).
*--seed* _N_
	For the start and the searches (default 1).
*--trials* _TABLE_
	Earlier trials to start from, a column for each setting; may repeat.
*--result* _COLUMN_
	The column with the measured value in those tables.
*--journal* _FILE_
	Where to keep the trials (default: in ~/.local/state/millwatch).

# FILE OPTIONS

Files are read as plants save them: delimited text, which may be in gzip or alone
in a zip archive, or an .xlsx workbook. Use these options when a file is
ambiguous. The long form has one row for each tag and time.

*--timezone* _ZONE_
	The zone of times without an offset, such as Europe/Warsaw.
*--missing* _VALUE_
	A number or a text that means "no value", such as -200; may repeat.
*--sheet* _NAME_
	The sheet of a workbook that has several tables. _FILE_*.xlsx#*_NAME_ says
	it for one file.
*--encoding* _NAME_
	The files' encoding, such as windows-1252 or UTF-16 (default UTF-8).
*--delimiter* _CHARACTER_
	What stands between cells, or 'tab' (default: as the file shows).
*--decimal* *point*|*comma*
	The decimal mark, where 1,234 leaves it open.
*--dates* *dmy*|*mdy*|*ymd*
	The order of day, month and year, where 01/02/2027 leaves it open.
*--header-line* _N_
	The line with the column names.
*--time-column* _NAME_
	The column with the time, or with the time of day. _A_*,*_B_*,*... lists the
	columns of its parts, the largest first. *each* gives each series the time
	column before it.
*--time-format* _PATTERN_
	A *strptime*(3) pattern, such as '%d %m %Y %H:%M', for times that are not
	recognised. %f is a fraction of a second.
*--day-starts* _HH:MM_
	When a production day starts, if the hours after midnight keep the date
	before.
*--date-column* _NAME_
	The column with the date, where it has its own.
*--sort*
	Accept a history whose rows are out of order or share times.
*--tag-column* _NAME_
	Long form: the column with the tags' names; 'none' for the wide form. With
	_A_*,*_B_ a name is the values of those columns, joined by dots.
*--value-column* _NAME_
	Long form: the column with the values.
*--quality-column* _NAME_
	Long form: the column with the quality, or 'none'.
*--good-quality* _LIST_
	Long form: the qualities that are good, such as 0 or 128,192.
*--logged* *cyclic*|*on-change*
	Whether a history's values hold until the next row.
*--spacing* _DURATION_
	The history's usual time between rows.
*--reported-after* _DURATION_
	How long after sampling results were known, if a lab sheet does not say.

# EXIT STATUS

*0*
	Done.

*1*
	It failed, though the request was right.

*2*
	The usage, the config or the input is wrong.

# EXAMPLES

Try a config on last year's record before it runs:

```
millwatch -c press.yaml replay history.csv --lab lab.csv \\
    --start 2026-06-01 --report replay.html
```

Enter three specimens of a board that was cut at ten past six:

```
millwatch lab add internal_bond 0.44 0.47 0.45 --at 06:10
```

# SEE ALSO

*millwatchd*(8), *millwatch.yaml*(5), and the guides in _/usr/share/doc/millwatch_.
