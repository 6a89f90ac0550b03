millwatch(1)

# NAME

millwatch - set up, ask and feed the millwatch service

# SYNOPSIS

*millwatch* [*-c* _CONFIG_] _COMMAND_ [_ARGUMENT_...]

# DESCRIPTION

*millwatchd*(8) estimates what the lab will measure, and watches machines against a
healthy baseline. *millwatch* is everything else. It reaches the service and its store
in the config's *state_dir*, which takes a member of the group _millwatch_.

Results go to standard output, and messages to standard error. A _TIME_ is ISO 8601,
*06:10* (the latest past), *-3h* or *now*; without an offset it is in the config's time
zone. A _DURATION_ is a number with *ms*, *s*, *min*, *h*, *d*, *w* or *y*.
Where one _MONITOR_ is asked about or acted on, *IB* stands for *press1.IB* if nothing
else has that name.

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

Write a first config from a history and a lab sheet.

Guesses the tags, the running rule, the products and their codes, and the lab's
properties with their specimens. It writes them as a commented config, and says what
it guessed and what to run next. It never replaces a file. It takes the FILE OPTIONS
too; *--timezone* and *--reported-after* go into the config.

*--lab* [_PROPERTY_=]_SHEET_
	The lab's results; may repeat, for other properties. _PROPERTY_ names a sheet's
	only one.
*--ignore* _COLUMN_
	Neither a tag nor a property; may repeat.
*--out* _FILE_
	The config to write, or - for standard output (default: that of *-c*, else
	millwatch.yaml).

## check

*millwatch* *check*

Check the config and its model files, and print the poll plan.

Lists every mistake as FILE:LINE: what is wrong, and then ends with status 2. It
touches no device, and needs no running service. It also lists the products that
have no limit, and says what an edit will do to the history, models and baselines.

## probe

*millwatch* *probe* [*--count* _N_] [*--link* _NAME_ | _TAG_...]

Poll the devices without the service, and show each tag's raw words and value.

It only reads. For a single TAG it also shows the value in all four byte orders and
at the neighbouring addresses. Tags with an expr or a rate are worked out from the
polled ones. The exit status is 1 if a tag has no good value in the last cycle, unless
its when is false or it is a rate that needs a larger *--count*.

*--count* _N_
	Poll N times, at each link's period (default 1).
*--link* _NAME_
	Only this link's tags.

## import

*millwatch* *import* [_HISTORY_...] [*--lab* [_MONITOR_=]_FILE_]...++
*millwatch* *import* *--list*++
*millwatch* *import* *--undo* _ID_

Loads process history and lab sheets into the store, so that models can be trained
from the start. Columns are matched by a tag's name or its *history:* name, and hold
engineering units. Importing a file twice changes nothing. A changed lab row is a
correction. It takes the FILE OPTIONS too.

*--lab* [_MONITOR_=]_FILE_
	A lab sheet, read by the monitor's *lab:*; may repeat. With a line's name, or with
	none, it is read for all of the line's properties. Commas separate several names.
*--resaved*
	The sheet is the lab's latest, so a row may change back.
*--watched*
	Read the sheet as the service does one in a watched folder: it may be without
	results or reporting times, and a row that is left out is an error.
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

Runs the service's engine over history files or, with none, over the service's
store. Rows before --start are history to train on. A lab result is unknown until it
is reported. Without a config, every other column is an input and the period is the
record's own. For a lab target it says whether the sensors add anything to each
product's recent results. It takes the FILE OPTIONS too.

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
	Add a creep of that much in 30 days.
*--onset* _TIME_
	When those begin (default: halfway from *--start*).
*--out* _FILE_
	Write each period's estimate as CSV.
*--alerts* _FILE_
	Write the alerts as CSV.
*--report* _FILE.html_
	Write the scores with charts.
*--holds* _FILE_
	Write the board that would have been on hold as CSV, by the lab results that
	were known before it could ship.
*--production* _FILE.html_
	Write the page of *report*.
*--save-models* _DIR_
	Write each monitor's last models, fit for *models:*.
*--as-recorded*
	Repeat the service's own configs, events and models.

## reload

*millwatch* *reload*

Make the service take up its changed config.

The service reads its config again, and this waits for the outcome. History and
alerts are kept, and unchanged links carry on. If the config has mistakes, they are
printed and the old one runs on.

# OPERATORS

## status

*millwatch* *status*

Shows what the running service knows now. It works while the config has mistakes. Of
a long list of tags it shows only those that are not good.

*--tags*
	List every tag.

## alerts

*millwatch* *alerts* [_SUBJECT_] [*--kind* _KIND_] [*--from* _TIME_] [*--to* _TIME_] [*--count* _N_] [*--follow*]++
*millwatch* *alerts* *--standing*

Lists each change in the life of the alerts, oldest first: the latest 50, or all
with --from or --json. SUBJECT is a monitor, a tag, a link or a line. This reads the
store, and needs no service.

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
	Instead, ask the service for the alerts that stand now.

## ack

*millwatch* *ack* _SUBJECT_ [*--kind* _KIND_]

Records that you have seen the alerts of a monitor, a tag, a link or a whole line.
They stand until their cause is gone.

*--kind* _KIND_
	Only alerts of this kind, such as limit.

## shelve

*millwatch* *shelve* _SUBJECT_ *--for* _DURATION_ *--reason* _TEXT_ [*--kind* _KIND_]++
*millwatch* *shelve* _SUBJECT_ *--until* _TIME_ *--reason* _TEXT_ [*--kind* _KIND_]++
*millwatch* *shelve* _SUBJECT_ *--undo* [*--kind* _KIND_]

Silence alerts for a while.

While a monitor, a tag, a link or a whole line is shelved, its alerts are recorded
but call nobody. 'millwatch status' lists the shelves.

*--for* _DURATION_
	How long, such as 8h or 2d.
*--until* _TIME_
	Up to when: ISO 8601, or 06:00 for the next such time.
*--reason* _TEXT_
	Why; it stays on record.
*--kind* _KIND_
	Only alerts of this kind, such as drift.
*--undo*
	Take them off the shelf now.

## explain

*millwatch* *explain* _MONITOR_ [*--at* _TIME_] [*--cut*]

Tells what a monitor said, from which inputs, models and bias.

*--at* _TIME_
	ISO 8601, 06:10, -3h or now (the default).
*--cut*
	TIME is when a sample was cut: explain that board.

## advise

*millwatch* *advise* _MONITOR_|_LINE_ [*--risk* _FRACTION_] [*--minimize* *cost*|*target*]++
*millwatch* *advise* _MONITOR_|_LINE_ *--set* _NAME_=_VALUE_...

Suggest the cheapest safe settings of a monitor's adjustable inputs.

Works from the running service's live state, and stays inside what its models have
seen of the present product. It keeps the limits of all the line's properties, names
the one that binds, and saves nothing while a failed board's alert stands. It only
advises: nothing is written to a PLC.

*--risk* _FRACTION_
	The allowed chance of being past a limit (default 0.01).
*--minimize* _WHAT_
	Cost (the default for a lab target), or target.
*--set* _NAME_=_VALUE_
	Answer a what-if instead; may repeat.

# THE LAB

## lab

*millwatch* *lab* *add* _MONITOR_ _VALUE_... [_MONITOR_ _VALUE_...]... *--at* _TIME_++
*millwatch* *lab* *list* [_MONITOR_] [*--from* _TIME_] [*--to* _TIME_] [*--all*] [*--held*]++
*millwatch* *lab* *samples* [_LINE_] [*--from* _TIME_] [*--to* _TIME_] [*--all*]++
*millwatch* *lab* *correct* _ID_ [_VALUE_...] [*--at* _TIME_] [*--alone*]++
*millwatch* *lab* *withdraw* _ID_ [*--sample*] [*--note* _TEXT_]++
*millwatch* *lab* *confirm* _ID_ [*--sample*] [*--note* _TEXT_]

Enter, list, correct, withdraw and confirm lab results.

'add' stores a board's results, and answers with their ids and with what had been
estimated. A line's property may go by its short name. Give one VALUE for each
specimen, as 0.45 or 0,45; their mean is the result. A later test of a board needs
only its --sample-id. A result that looks like a slip is held out of learning until
you 'confirm' or 'correct' it. A new time, product or id applies to the whole
sample. 'correct' and 'withdraw' undo a result's effect, and the old entry stays on
record; 'confirm' also brings back a withdrawn one. 'list' has a row for each
result, and 'samples' one for each board; they need no running service.

*--at* _TIME_
	When the sample was cut: ISO 8601, 06:10 (the latest past), -3h or now.
*--product* _NAME_
	The board's product, where the line does not tell.
*--sample-id* _TEXT_
	The lab's own name for the sample.
*--note* _TEXT_
	A remark to keep with it.
*--again*
	Add it even if the same result is on record.
*--alone*
	Correct this result, and leave the rest of its sample.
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

Give each product's means, deviations and 5% values, with control charts.

For each product and property, over its last 30 boards: the mean, the deviations
between and within boards, and the 5% values, which are the mean less and plus
Student's one-sided 95% t times the deviation between boards. This is in the manner
of EN 326, and claims no conformity with it. Held and withdrawn results are not
counted. It needs no running service.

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

Lists the stretches of board that may be past a limit, by their estimates and the
lab's tests, with their orders, stacks and volume, the reason, and where to retest.
A pending hold may still be cleared by lab results. Any other stays until a person
closes it. The list needs no service.

*--line* _LINE_
	Only this line's.
*--from* _TIME_
	Of board made from this time, such as -8h or 2027-01-04.
*--to* _TIME_
	Of board made up to this time.
*--all*
	Also those that were closed or cleared.
*--by* _NAME_
	The person who decides.
*--note* _TEXT_
	Why, such as the result of a retest.

## board

*millwatch* *board* [_LINE_] *--at* _TIME_ [*--report* _FILE.html_]++
*millwatch* *board* [_LINE_] *--stack* _NUMBER_ [*--at* _TIME_] [*--report* _FILE.html_]

For a complaint: the board's estimates, nearest lab tests, holds, alerts and notes,
and its inputs beside its product's usual ones. Where no estimate was given then,
one is recomputed and marked so. It works on imported history too, and needs no
service.

*--at* _TIME_
	When it was made, such as "2027-01-04 06:10" or -3h.
*--stack* _NUMBER_
	The last stack of that number, up to *--at* if that is given.
*--report* _FILE.html_
	Write a page to print.

## why

*millwatch* *why* _MONITOR_ *--from* _TIME_ [*--to* _TIME_] [*--against* _DURATION_]

Compares a period with the weeks before it, product by product: how far a lab
property moved, which inputs account for how much, what is unexplained, and the
notes and gauge changes of the time. It needs no running service.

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

For each product: what was made and with how much resin, the margin over each
limit, the estimates' accuracy, failures caught and missed, holds and their
outcome, and an estimate of what the spare margin is worth. It needs no service.
*replay --production* gives the same for a replay.

*--month* _MONTH_
	Such as 2027-01; or this, or last.
*--shift* _START_
	The shift that began then, such as 06:00 or "2027-01-04 22:00".
*--length* _DURATION_
	Of the shift (default: 8h).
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

Writes what the store holds as CSV, with times in UTC, whether or not the service
runs. A derived tag is worked out from the history if it is named.

*--from* _TIME_
	The first time, such as 2027-01-04 or -8h (default: the oldest).
*--to* _TIME_
	The last time (default: the newest).
*--out* _FILE_
	Write to this file instead of standard output.
*--long*
	Samples: a row for each tag and time, with its quality.
*--all*
	Lab: also the entries that were corrected or withdrawn.
*--set-aside*
	Samples and estimates: those that made way when the clock was set back.

# MAINTENANCE AND PLANT CHANGES

## baseline

*millwatch* *baseline* [*show*] _SUBJECT_++
*millwatch* *baseline* *start* _SUBJECT_ [*--from* _TIME_] [*--to* _TIME_]++
*millwatch* *baseline* *extend* _SUBJECT_ [*--from* _TIME_] [*--to* _TIME_]++
*millwatch* *baseline* *close* _SUBJECT_ *repaired*|*benign*|*sensor*

Show, renew or extend what is normal for a measured target, or close an episode.

SUBJECT is a monitor with a measured target, or a whole line. 'show' tells how the
measurement stands against its baseline, and what size of fault it can find.
'start' learns a new baseline after maintenance: from now on, or from a period that
was healthy. 'extend' adds conditions that the baseline has not seen, such as a
first winter. 'close' ends a drift episode. Only what is closed as benign becomes
normal.

*--from* _TIME_
	The start of the healthy period.
*--to* _TIME_
	Its end.

## gauge

*millwatch* *gauge* _TAG_ *--from* _TIME_ [*--higher* _AMOUNT_|*--lower* _AMOUNT_] [*--factor* _NUMBER_]++
*millwatch* *gauge* *--undo* _ID_

Record that a gauge reads differently from some time on.

The models learn from its earlier readings as the present gauge would give them. What
was stored is not changed. Without arguments, this lists such changes.

*--from* _TIME_
	When it changed.
*--higher* _AMOUNT_
	It now reads so much higher, in the tag's units.
*--lower* _AMOUNT_
	Or so much lower.
*--factor* _NUMBER_
	It now reads so many times as much.
*--reason* _TEXT_
	Why; it stays on record.
*--undo* _ID_
	Take a change back.

## exclude

*millwatch* *exclude* _SUBJECT_ *--from* _TIME_ [*--to* _TIME_] *--reason* _TEXT_++
*millwatch* *exclude* *--undo* _ID_

Take a bad period of a tag or a monitor out of learning.

What was measured in that period, by a dirty gauge for instance, is no longer learnt
from. Nothing is deleted. Without arguments, this lists the exclusions.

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

Write down a change in the plant, such as a new resin supplier. The first lab results
after it count for more. Without a text, this lists the notes, with the changes of gauges, definitions and the clock.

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

Say what stored numbers mean after a change of units, scale or clock.

Without arguments, this lists the open questions. 'keep' says that a tag's or a
monitor's earlier numbers are right as they are, 'convert' turns them into the new
scale or units, and 'discard' leaves them set aside. Only *--clock* needs the running
service.

*--all*
	Give every open question this answer.
*--factor* _NUMBER_
	Convert: multiply by this, not by what the definitions imply.
*--offset* _NUMBER_
	Convert: and then add this.
*--imported* *too*|*keep*
	Whether imported history is converted or discarded too. It is needed where a tag
	has some, and its units stay.
*--clock*
	The PC's clock is right, though it is behind the record. With no such trouble, accept
	the stored times that are in doubt.
*--from* _TIME_
	With --clock: the recorded time from which it was fast.
*--loss*
	Accept what the store has lost, and delete its damaged blocks.

# RUNNING THE LINE PC

## backup

*millwatch* *backup* _FILE_|_DIRECTORY_++
*millwatch* *backup* *--restore* _FILE_ [*--all*]

Copy the store while the service runs, or restore a copy.

The copy is one consistent file with all history, lab results, alerts and models, the
config and the files that it names. In a directory it is named after the date. It
replaces an earlier backup of that name, but no other file, and never with a damaged
copy.

*--restore*
	Put FILE in the store's place, keeping the old store beside it; stop the service
	first. Files of the site that are missing are put back too.
*--all*
	With --restore: also replace the config and other files that differ, as on a new
	PC.

## web

*millwatch* *web* [*--listen* _HOST_:_PORT_]++
*millwatch* *web* *user* _NAME_ [*--remove*]

Serves the dashboard at / and metrics at /metrics, until it is stopped. Changing
anything takes a login. 'web user NAME' adds a user or sets a password, which it
asks for or reads from standard input. Beyond loopback, everything takes a login and
TLS.

*--listen* _HOST_:_PORT_
	Instead of the config's web.listen.
*--remove*
	Remove the user.

## publish

*millwatch* *publish* [*--map*]

Pass estimates and alerts on to an MQTT broker, and serve them to an HMI over Modbus
TCP.

It runs beside the service until it is stopped, as the config's mqtt and hmi
sections say.

*--map*
	Only list the HMI's registers.

# LOOKING AFTER THE MODELS

## models

*millwatch* *models* [*list*] [_MONITOR_] [*--from* _TIME_] [*--to* _TIME_]++
*millwatch* *models* *approve* _MONITOR_ [*--reason* _TEXT_]++
*millwatch* *models* *export* _MONITOR_ *--out* _FILE_ [*--model* _N_]++
*millwatch* *models* *show* _FILE_++
*millwatch* *models* *show* _MONITOR_ [*--model* _N_]

List the rounds of training; approve, export or describe models.

'list' gives each round's rows, its error before and after (RMSE), and its verdict.
'approve' puts the models that await approval to work. 'export' writes a file that
is fit for a monitor's 'models:'. 'show' describes each model in a file, or of a
monitor. Only 'approve' needs the running service.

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

Asks the service to retrain a monitor now, and does not wait for it. The models in
use stay until the new ones have passed the gate. 'millwatch models MONITOR' shows
the verdict.

## rollback

*millwatch* *rollback* _MONITOR_ [*--model* _N_] [*--reason* _TEXT_]

Puts the models that came before those in use back to work, under the next number.
Each further rollback goes one step further back. 'millwatch pin' keeps them from
being replaced.

*--model* _N_
	Go back to this model, as 'millwatch models' numbers them.
*--reason* _TEXT_
	Why; it stays on record.

## pin

*millwatch* *pin* _MONITOR_ [*--undo*]

Keep a monitor's models as they are.

No retraining replaces the models of a pinned monitor. Lab results still correct its
bias.

*--undo*
	Take up new models again.

# WITHOUT A PLANT

## demo

*millwatch* *demo* [*--keep*]

Runs the simulator, the real millwatchd and the dashboard in a temporary folder, on
loopback only: a press with five properties and four belts, their past, live
estimates, an alert raised and cleared, and a retraining. It needs no config and no
root, and leaves nothing behind.

*--keep*
	Go on until Ctrl-C, with switches for faults on the dashboard.

## simulate

*millwatch* *simulate* [*--listen* _HOST_:_PORT_] [_OPTION_...]++
*millwatch* *simulate* *--out* _DIR_ [_OPTION_...]++
*millwatch* *simulate* *energy* [_NAME_=_VALUE_...]

Run a simulated press line and conveyors, as a Modbus server or into files.

The example configs press.yaml and conveyor.yaml map the simulated plant. While it
serves, it prints each lab result as the words that would enter it. *energy* prints
a belt's Wh per tonne, to try *millwatch optimize* on. Its settings are speed (1.4
to 3.6 m/s), feed (350 to 750 t/h), tension (20 to 80 kN) and idler\_spacing (0.8 to
2 m).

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
	Which plant (default 1).
*--changing-speed*
	The press line is often slowed down.
*--changing-hardener*
	The hardener's dose wanders.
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
	How long they last (default: for good).

## train

*millwatch* *train* _TABLE_ *--target* _COLUMN_ *--out* _MODEL_

Train a model on a table.

Every other column of numbers, but for time, is a candidate input. Lists of settings
apply to the scaled inputs and target; without one, the search uses values that suit
the data. It takes the FILE OPTIONS too.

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

Apply a model to each row of a table.

Inputs are matched by name. Writes CSV with the columns row and estimate or, for
several targets, estimate\_NAME. A row that lacks an input gets an empty estimate.
It takes the FILE OPTIONS too.

*--out* _FILE_
	Write there instead of to standard output.

## optimize

*millwatch* *optimize* *--vary* _NAME_=_LO_:_HI_... *--minimize*|*--maximize* *--budget* _N_ -- _PROGRAM_ [_ARG_...]

Runs PROGRAM, without a shell, with NAME=VALUE arguments added, and reads the number
that it prints last. After a space-filling start it fits a model, verifies the most
promising settings, adds them and refits, until the error goal or the budget. An
interrupted run resumes with the same command. It takes the FILE OPTIONS too.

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
	The measured column of those tables.
*--journal* _FILE_
	Where to keep the trials (default: in ~/.local/state/millwatch).

# FILE OPTIONS

Files are read as plants save them: delimited text, which may be in gzip or alone
in a zip archive, or an .xlsx workbook. These settle what a file leaves open.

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
