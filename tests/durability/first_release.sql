BEGIN TRANSACTION;
CREATE TABLE accounts (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	org_id TEXT NOT NULL, 
	provider TEXT NOT NULL, 
	provider_account_id TEXT, 
	rank BIGINT NOT NULL, 
	since BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	updated_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "accounts" VALUES('04365a7a68f72c22bb71995154826e29','acme',5,'main','acme','openai',NULL,0,0,1772452800000,'key:admin:acme:');
CREATE TABLE amendments (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	cost BIGINT, 
	tokens BIGINT, 
	compute_ms BIGINT, 
	reservation_id TEXT, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	billing_account TEXT, 
	price TEXT, 
	same_call_as TEXT, 
	corrected BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT amendments_never_negative CHECK (cost >= 0 AND tokens >= 0 AND compute_ms >= 0)
);
INSERT INTO "amendments" VALUES('c3f8fa04422f4697d91e32ff07128ae7','acme',8,0,0,NULL,NULL,'acme/lab','researcher',NULL,NULL,NULL,NULL,'c3f8fa04422f59e35aa6cc7a23ea7b58',0);
CREATE TABLE billed_days (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	account_id TEXT NOT NULL, 
	ends_at BIGINT NOT NULL, 
	reconciliation_id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "billed_days" VALUES('ace052b4a8cc3a7cd5439c2aa381f7a0','acme',15,'04365a7a68f72c22bb71995154826e29',1770768000000,'rec_19cae6b660067e7f5cfc497931cb1fed8');
CREATE TABLE bookmarks (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	reader TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	due_at BIGINT NOT NULL, 
	failures BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE books (
	book TEXT NOT NULL, 
	clock BIGINT NOT NULL, 
	entries BIGINT NOT NULL, 
	last_hash TEXT, 
	facts BIGINT NOT NULL, 
	letters BIGINT NOT NULL, 
	next_deadline BIGINT, 
	billed_until BIGINT, 
	rules_stamp TEXT, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	PRIMARY KEY (book)
);
INSERT INTO "books" VALUES('default',1772452800000,1,'4ecf6cabd0fcdf910493c12736371fba3d2c805a5e74a799b9671a0786199fc5',0,0,NULL,NULL,NULL,0,0,0);
INSERT INTO "books" VALUES('acme',1772452800000,16,'94eab1dbe2c43182502f812b48a51a7baab5279ee4f4161a016049346241ad00',12,1,1772453100000,1770768000000,'rules_19cae6b6600436752051a38bbd74e8a57',5502800100,1107,0);
CREATE TABLE cases (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT NOT NULL, 
	kind TEXT, 
	reservation_id TEXT, 
	opened_by TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	request TEXT, 
	state TEXT NOT NULL, 
	response TEXT, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	ended_at BIGINT, 
	PRIMARY KEY (id)
);
CREATE TABLE checks (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	cost BIGINT, 
	tokens BIGINT, 
	compute_ms BIGINT, 
	reservation_id TEXT, 
	recommended_action TEXT NOT NULL, 
	escalation_id TEXT, 
	PRIMARY KEY (book, sequence)
);
INSERT INTO "checks" VALUES('acme',11,13,'acme',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,1000000000,NULL,NULL,NULL,'proceed',NULL);
CREATE TABLE counters (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	series TEXT NOT NULL, 
	window_start BIGINT NOT NULL, 
	agent_id TEXT, 
	task_org_id TEXT, 
	task_id TEXT, 
	spent_cost BIGINT NOT NULL, 
	spent_tokens BIGINT NOT NULL, 
	spent_compute_ms BIGINT NOT NULL, 
	held_cost BIGINT NOT NULL, 
	held_tokens BIGINT NOT NULL, 
	held_compute_ms BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT counters_never_negative CHECK (held_cost >= 0 AND held_tokens >= 0 AND held_compute_ms >= 0)
);
INSERT INTO "counters" VALUES('991df818a5cf2fed5bed629cd5929c3d','acme','a295653bf65824a8435e885f06171452',1772303400000,NULL,NULL,NULL,502800100,1107,0,5000000000,0,0,0);
INSERT INTO "counters" VALUES('c8ca2af8aeea5979998b6c99091e3c18','acme','318cfbd186b2dd504d06cfefa07ecbba',0,NULL,'acme','run-1',4000000100,7,0,0,0,0,0);
INSERT INTO "counters" VALUES('b9e67f7d360dc466c9d19321c4e76a89','acme','77b8e6bdbc6618fc1f27868bc761053f',1772323200000,NULL,NULL,NULL,502800100,1107,0,5000000000,0,0,0);
INSERT INTO "counters" VALUES('5fe8a81f81866159014fc58d4b83bd58','acme','a295653bf65824a8435e885f06171452',1769884200000,NULL,NULL,NULL,5000000000,0,0,0,0,0,0);
INSERT INTO "counters" VALUES('aa47ee220bbf21cc283b03f731f51dab','acme','77b8e6bdbc6618fc1f27868bc761053f',1769904000000,NULL,NULL,NULL,5000000000,0,0,0,0,0,0);
INSERT INTO "counters" VALUES('6755c7bdb1795153e74123fd05d1f19a','acme','318cfbd186b2dd504d06cfefa07ecbba',0,NULL,'acme/lab','run-1',2800000,1100,0,0,0,0,0);
INSERT INTO "counters" VALUES('91353d78332e84ca6465a8f03d91907b','acme','318cfbd186b2dd504d06cfefa07ecbba',0,NULL,'acme','report',500000000,0,0,2000000000,0,0,0);
INSERT INTO "counters" VALUES('3df89a833848c77ef270d9c11bd1704f','acme','318cfbd186b2dd504d06cfefa07ecbba',0,NULL,'acme','task-123',0,0,0,3000000000,0,0,0);
CREATE TABLE escalations (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	escalation_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	trace_id TEXT, 
	reservation_id TEXT, 
	queue TEXT, 
	request TEXT, 
	terms TEXT, 
	state TEXT NOT NULL, 
	remote_task_id TEXT, 
	response TEXT, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	ended_at BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "escalations" VALUES('ab1c5f9326a68acb4ef6a41d7d760b75','acme',14,'019cae6b-6600-7fab-8410-5c41122b9ee1','approval','acme',NULL,NULL,'rsv_19cae6b6600726b43b22edfd38f11408f','968931a99538149304b020cd9bf74c54','{"agent_id":"spendbook","autonomy_level":"act","context":{"goal_id":null,"org_id":"acme","trace_id":"none"},"details":{"amounts":{"cost_usd":"25.00"},"kind":"approval","limits":[],"requested_by":"key:admin:acme:","reservation_id":"rsv_19cae6b6600726b43b22edfd38f11408f"},"escalation_id":"019cae6b-6600-7fab-8410-5c41122b9ee1","priority":"high","proposed_action":{"capability":"&govern.telemetry","input_summary":"A caller in acme asks for $25.00.","operation":"approval","rationale":"Policy ''monthly'' of acme: the cost exceeds $20.00."},"timeout_seconds":3600,"trigger":"cost_exceeds","trigger_detail":{"boundary_rule":null,"confidence":null,"cost_usd":25.0}}','{"excused":{},"lifetime":300000,"task_id":"99bfd503ba25a71a3a0bb69920797fa5"}','open',NULL,NULL,1772452800000,1772456400000,NULL);
CREATE TABLE events (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	cost BIGINT, 
	tokens BIGINT, 
	compute_ms BIGINT, 
	reservation_id TEXT, 
	id TEXT NOT NULL, 
	content_hash TEXT NOT NULL, 
	span_id TEXT NOT NULL, 
	parent_span_id TEXT, 
	response_id TEXT, 
	duration_ms BIGINT, 
	status TEXT NOT NULL, 
	error_class TEXT, 
	usage TEXT, 
	attributes TEXT, 
	service_tier TEXT, 
	price TEXT, 
	span_kind TEXT, 
	span_key TEXT, 
	parent_key TEXT, 
	call_key TEXT, 
	sender TEXT, 
	stated TEXT, 
	PRIMARY KEY (book, sequence), 
	CONSTRAINT events_never_negative CHECK (cost >= 0 AND tokens >= 0 AND compute_ms >= 0)
);
INSERT INTO "events" VALUES('acme',1,7,'acme','Zoë 🤖
',NULL,NULL,'run-1','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452800000,100,7,NULL,NULL,'6a2979d0c9aef42415dfe8cffa5aa336','3cb2671ad684dd3a0ad1b54f46801a49','first',NULL,NULL,NULL,'ok',NULL,'{"input_tokens":7}','{"large":1e+22,"small":1e-7,"text":"\" "}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES('acme',3,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,2800000,1100,NULL,NULL,'c3f8fa04422f4697d91e32ff07128ae7','e57acb732c793bc12eb231b3fe229455','outer',NULL,'r',NULL,'ok',NULL,'{"input_tokens":1000,"output_tokens":100}',NULL,NULL,'{"model":"house","price_id":"cc55907107c416d21dc8ca21c252ab76","source":"set_price","version":"1"}','model_call','1f23fa736238fa41outer',NULL,'4f651fffc51f1041fe8c99708fa5c6e1','05ccb6272c4c2904','["org_id","agent_id"]');
INSERT INTO "events" VALUES('acme',4,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,2800000,1100,NULL,NULL,'c3f8fa04422f59e35aa6cc7a23ea7b58','33fdd4d3b1b454d6fe2890c85489428a','inner','outer','r',NULL,'ok',NULL,'{"input_tokens":1000,"output_tokens":100}',NULL,NULL,'{"model":"house","price_id":"cc55907107c416d21dc8ca21c252ab76","source":"set_price","version":"1"}','model_call','1f23fa736238fa41inner','1f23fa736238fa41outer','4f651fffc51f1041fe8c99708fa5c6e1','05ccb6272c4c2904','["org_id","agent_id"]');
INSERT INTO "events" VALUES('acme',5,8,'acme','researcher',NULL,NULL,'run-1','&reason.plan','plan','openai',NULL,NULL,NULL,1770717600000,4000000000,NULL,NULL,NULL,'6a2979d0c9ae6702c929f1a13ab47a59','b46fa2fc2ac44fd5ebb5072ea8997025','old',NULL,NULL,NULL,'ok',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE hourly_rollups (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	errors BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	unpriced_commits BIGINT NOT NULL, 
	estimated_cost BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "hourly_rollups" VALUES('19cae6b6600-36ee80-1369218065710350270556e91c4d2edf','acme',100,7,0,1,0,0,0,0,'acme','Zoë 🤖
',1772452800000);
INSERT INTO "hourly_rollups" VALUES('19c46fe5900-36ee80-12699f753d3a5e4ad2975c46018acb0b','acme',4000000000,0,0,1,0,0,0,0,'acme','researcher',1770717600000);
INSERT INTO "hourly_rollups" VALUES('19cae6b6600-36ee80-c2f6cb971913240ab77104bac78bfb1c','acme',2800000,1100,0,2,0,0,0,0,'acme/lab','researcher',1772452800000);
INSERT INTO "hourly_rollups" VALUES('19cae6b6600-36ee80-b1237e9376ba8dbe8402511cb60e20e2','acme',500000000,0,0,0,0,0,0,0,'acme','writer',1772452800000);
INSERT INTO "hourly_rollups" VALUES('19c476c3600-36ee80-05ccb6272c4c29048dc37060b56041b0','acme',1000000000,0,0,0,0,0,0,0,'acme',NULL,1770724800000);
CREATE TABLE journal (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	at BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	operation TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	record_id TEXT, 
	details TEXT, 
	covers TEXT, 
	input_hash TEXT NOT NULL, 
	parent_hash TEXT, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (book, sequence)
);
INSERT INTO "journal" VALUES('default',1,1772452800000,'default','create_signing_key','operator','YqfnOkjPUXCvtY-h7q_EUENfD-g1kCkn-QXaQz-Wip8','{"revokes_earlier":false}','{"signing_keys":{"YqfnOkjPUXCvtY-h7q_EUENfD-g1kCkn-QXaQz-Wip8":"7a2fa2c67906db9d20b519dede2915782103ddfcc81428e4c1542074c4899b20"}}','54e1a9d276bcad446342ae1e9a43dbc377b79f6efb1fc5f0dd654fdb14f3ad5e',NULL,'4ecf6cabd0fcdf910493c12736371fba3d2c805a5e74a799b9671a0786199fc5');
INSERT INTO "journal" VALUES('acme',1,1772452800000,'acme','set_policy','key:admin:acme:','c6848d7993a44a241b422b076edf7ec8','{"escalate_when":{"cost_exceeds_usd":"20.00"},"max_cost_usd_per_period":"100.00","mode":"enforce","name":"monthly","period":"month","request_id":"192cdf964d2f42df99c4ba92399da670","time_zone":"Asia/Kolkata","version":1,"warn_at_percent":72.5}','{"policies":{"c6848d7993a44a241b422b076edf7ec8":"16b646f3c81eb0ff9ec70285a5746040916f14f0c92d23d33ca752ce9d2ee038"}}','baee835555061ae3e9974be39824541341ac0d3472e2fe4a9e68f5e95455bf41',NULL,'ce5e34dd5a46bb386f660b8f73888c7e58b1897615c6c7959fb95e588c7280a3');
INSERT INTO "journal" VALUES('acme',2,1772452800000,'acme','set_policy','key:admin:acme:','e8167ff01df3b82354e75e8c6eedbb32','{"max_cost_usd_per_task":"30.00","mode":"enforce","name":"tasks","period":"month","request_id":"2268b15600454c77acec684c0fa6ff9c","time_zone":"UTC","version":1,"warn_at_percent":80.0}','{"policies":{"e8167ff01df3b82354e75e8c6eedbb32":"6e3dd5da41ddd43d41dc6c31760f64b17d45492d7d0c7df57a54d5111fc60630"}}','0e2de9cdb66710dd88e6c557f3e78a67a62a7f301cfade977c0e1963fd2f4ed9','ce5e34dd5a46bb386f660b8f73888c7e58b1897615c6c7959fb95e588c7280a3','95e110beb60fc8067aaef16df4ee152ad13acf75f2784f62359fd1c19e624984');
INSERT INTO "journal" VALUES('acme',3,1772452800000,'acme/lab','create_key','key:admin:acme:','key_aa90341dd1f53449','{"org_id":"acme/lab","request_id":"e6c37a81686a4fc59a95385a6a6a283e","role":"agent"}','{"keys":{"key_aa90341dd1f53449":"2098ea952d0fa8c534d6d3db1605412058354b77f643edf772318de47d60acc6"}}','0bf32d44073e407f034b8f0321f31fb89a36469905b71f21d70bc595488ed351','95e110beb60fc8067aaef16df4ee152ad13acf75f2784f62359fd1c19e624984','8703ca13220e0aa1f687d9a6ab8f3568bb2607493ea55f57689cb7f325bc3874');
INSERT INTO "journal" VALUES('acme',4,1772452800000,'acme','set_price','key:admin:acme:','cc55907107c416d21dc8ca21c252ab76','{"input_mtok":"2.00","model":"house","output_mtok":"8.00","request_id":"6210b387c26c40b6acbdd080acdc9f81","since":null,"version":1}','{"prices":{"cc55907107c416d21dc8ca21c252ab76":"83d505cf9732508665610ea93d6ef93fb849f3d70aaaf929ce8d8896699c4408"}}','1fa0ac07c30367dea4c46070fc7e77a10ddfa8fe960554d63cf297635b35caf7','8703ca13220e0aa1f687d9a6ab8f3568bb2607493ea55f57689cb7f325bc3874','5b930dba05ee18471583d29505bd460a5e5c2e383f56ff83ec10d2074429e811');
INSERT INTO "journal" VALUES('acme',5,1772452800000,'acme','set_account','key:admin:acme:','04365a7a68f72c22bb71995154826e29','{"name":"main","provider":"openai","request_id":"a8b46b2629a6418a839c17c4204569cc"}','{"accounts":{"04365a7a68f72c22bb71995154826e29":"f64a40e463d6ca45de92419f48ded210476342887d659113a25f3d91a9121abc"}}','5d572bb0a840f41daa50e985686403543f8ef2ff7449174b59de00935238ff6b','5b930dba05ee18471583d29505bd460a5e5c2e383f56ff83ec10d2074429e811','b66c99693d69d577df66aad0e5bfb3ba9f5ed194594e9f5546a7a9d72a3ff3b2');
INSERT INTO "journal" VALUES('acme',6,1772452800000,'acme','publish_envelope','key:admin:acme:','7ca41fd1c97f8c5a388ea7482fba467a','{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","name":"shared","operator_id":"us","org_id":"acme","period":"month","request_id":"1419791207fd42f79d9f4e6def48cfc2","share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6IllxZm5Pa2pQVVhDdnRZLWg3cV9FVUVOZkQtZzFrQ2tuLVFYYVF6LVdpcDgiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.7UO17fUACrreBrspbJDXWKNyKuMqvnWmWFoUhsy1NFUcP_8_8zh012w5aB0Y0UOKZCMv8bddHXbgoR0IYvslDQ","type":"envelope","version":1}','{"policies":{"7ca41fd1c97f8c5a388ea7482fba467a":"edf266df3def9cd5ed10c24ec2016a85301ad11ac63b1ece3c1e37239ea0f03b"}}','45cac936aff3c75cdae90e900af3891eee36a41f410a5dd7a60e336d2296ceb8','b66c99693d69d577df66aad0e5bfb3ba9f5ed194594e9f5546a7a9d72a3ff3b2','243e281c3fb0eae6136712d7b540109e2e7583d83ee6534b1b5bb86f87f7e6a7');
INSERT INTO "journal" VALUES('acme',7,1772452800000,'acme','emit','key:admin:acme:',NULL,'{"accepted":1,"duplicates":0,"request_id":"6529fb9f2ac04b7688bd54fcc2343752"}','{"events":"45e47643e99bada68689f9f24581578d0207982ab54faaf46843ebb37ef9b286","postings":"dba7f76d8ce076c39244e128ca75f5b6946cc9b529ccbc55fc0b66bcf24a7e52"}','a16c5bb7d3e24db000e744dfd6225243aad49347be901cc98c9d080ccd978a4f','243e281c3fb0eae6136712d7b540109e2e7583d83ee6534b1b5bb86f87f7e6a7','d2a9f7099692b429d78ac9bddce883d4072a2f757f6ba82d1c9e26840cac89f8');
INSERT INTO "journal" VALUES('acme',8,1772452800000,'acme','emit','key:admin:acme:',NULL,'{"accepted":3,"duplicates":0,"request_id":"ee4fa9aac7e145419fbffef3ebd05095"}','{"amendments":{"c3f8fa04422f4697d91e32ff07128ae7":"c9f97fb22895a7bca3a498c059e7005d4039306462c916345e2164afff0e5b56"},"events":"8d5d2d130d5378970deeafe9bc85681acba2d9b95f4522204ec1572dbb4556f9","postings":"80a4a6ef45b47de4d71c4b38fe5c124bc3125063af43fb888fbf8e7938611eca"}','133737f7347a1ebb9d5c552d8c0fd0421b87457d88b523aace03e57b7536b594','d2a9f7099692b429d78ac9bddce883d4072a2f757f6ba82d1c9e26840cac89f8','e672f2027e919ec2c0b92839df89ad42e23258be63f9da22faec91e311cacd18');
INSERT INTO "journal" VALUES('acme',9,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b6600cc0cc064cda972c2ceb865','{"agent_id":"writer","cost_usd":"2.50","request_id":"kept","state":"held","task_id":"report"}','{"reservations":{"rsv_19cae6b6600cc0cc064cda972c2ceb865":"30d4f2379292ab0bc516d45d3ae6a4ef079025ce52efbb1a5954ef25c500ed46"}}','4b8298538b60767f5cdb3f7eca0d46f1d152404cea40035d84b8741017ea9585','e672f2027e919ec2c0b92839df89ad42e23258be63f9da22faec91e311cacd18','9e4a002151a1ba7b1872ede915f8be683d61a220d3a41bb7c64719a0665b5c3c');
INSERT INTO "journal" VALUES('acme',10,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b66007403120b634249223c7611','{"cost_usd":"1.00","parent_reservation_id":"rsv_19cae6b6600cc0cc064cda972c2ceb865","request_id":"d9ea9d6bc27c4eaf8212534fc12eb5ee","state":"held"}','{"reservations":{"rsv_19cae6b66007403120b634249223c7611":"ede1491a93e05a310fdcbe36c38ff96915174b96f362edf49361fc9e17ce609b","rsv_19cae6b6600cc0cc064cda972c2ceb865":"a85545ff072a534d98aaa4e0fb5dd887bd573fbe485cf89cde89cd2902a32bee"}}','775f41dd80f0a851675a94aa362c3678568ef7f4e4554287e8de9200169ac206','9e4a002151a1ba7b1872ede915f8be683d61a220d3a41bb7c64719a0665b5c3c','d3b778898b01d365226d442421222431267aedf9dcf90337aaa940de8ad5357d');
INSERT INTO "journal" VALUES('acme',11,1772452800000,'acme','commit','key:admin:acme:','rsv_19cae6b66007403120b634249223c7611','{"cost_usd":"0.75","request_id":"8bd0b6fb040d4cd2873dbb79b2b07bd8","state":"committed"}','{"postings":"e360201b0d8555c0acb753529a63f943979a8547b131d636650741d5b9792626","reservations":{"rsv_19cae6b66007403120b634249223c7611":"127a2ffbd6fb8186bc6995d328da861d130e50493ecb6aefce2c29fea954761b","rsv_19cae6b6600cc0cc064cda972c2ceb865":"1c0399322edb5e2108b2d1e8eb025d8c90dc8fefa1c172fb5f54fe52ae36e187"}}','1cbe97476f8cac3fe703fb6dfeb727ae611e29aae2588f5a1ac7ed22748906e3','d3b778898b01d365226d442421222431267aedf9dcf90337aaa940de8ad5357d','3563e77af80973370577e74b2507884a7b7db1fb23c123fee20e466703ce6799');
INSERT INTO "journal" VALUES('acme',12,1772452800000,'acme','correct','key:admin:acme:','rsv_19cae6b66007403120b634249223c7611','{"after":{"cost_usd":"0.50"},"before":{"cost_usd":"0.75"},"reason":"a typo","request_id":"da23dc40cf3d40c8923f4c9265c5c3fc"}','{"postings":"4d643b1a048cb646c5074d156aa6b5dd02c44c60f5d9be8a7d1b6941ec723e5a","reservations":{"rsv_19cae6b66007403120b634249223c7611":"551ac932a71c38c0a21399777311883a3086015099bf38afdabcc8ab8bfe9506","rsv_19cae6b6600cc0cc064cda972c2ceb865":"8a2c24889ec509650c76e182e5edef62b9e49b1aaac26c40cb42b1995245b7b7"}}','7f9658aad661b66a8e6ae83623bd8d8a9d5ec80f26ddb2c65ac32e416a28e1c5','3563e77af80973370577e74b2507884a7b7db1fb23c123fee20e466703ce6799','60fd95f239a8c252d98b2e964df6b59061935a511d3d73074367de959a9009a7');
INSERT INTO "journal" VALUES('acme',13,1772452800000,'acme','budget_check','key:admin:acme:',NULL,'{"cost_usd":"1.00","recommended_action":"proceed","request_id":"526632ed9be9424eb1d08f3b356699fe"}','{"checks":"577dacf77b3274acb90ff526d02fc7c672fc67fe85290244a28274be84fc6182"}','f07e0aaeb1ca9bc3d9e012de878b6701c56ea8e56922f25d8a6805ce0a71091f','60fd95f239a8c252d98b2e964df6b59061935a511d3d73074367de959a9009a7','79a7ace050e9c4520fcdf825b46db40bb6f5315da42dcc856223d7967c67ddc4');
INSERT INTO "journal" VALUES('acme',14,1772452800000,'acme','reserve','key:admin:acme:','rsv_19cae6b6600726b43b22edfd38f11408f','{"cost_usd":"25.00","request_id":"8f7d687374af45599d874b4fdac417a5","state":"pending_approval"}','{"escalations":{"ab1c5f9326a68acb4ef6a41d7d760b75":"cef69a3a3552b9514118ae71b5b6905b0f9294c5744b89ce39a785b4c5b2581b"},"reservations":{"rsv_19cae6b6600726b43b22edfd38f11408f":"29bb4845e13e01dd513bbada11872888ad0c88e431d6c759911d46fa1878f6a2"}}','075beb139c655a8af89ff727e8bdd99e77eed499476b0df87972cd95bd90a550','79a7ace050e9c4520fcdf825b46db40bb6f5315da42dcc856223d7967c67ddc4','69aee9b236a85a23c52109eb1670a54f2c83322637463e629cd7258f9ccd4001');
INSERT INTO "journal" VALUES('acme',15,1772452800000,'acme','reconcile','key:admin:acme:','rec_19cae6b660067e7f5cfc497931cb1fed8','{"adjusted_usd":"1.00","billing_account":"main","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"c89b7569e2ac40009b8df2e3a08adfc773c9cb52997985b47ee42f62af36cf64"}],"request_id":"d8069b414b18416bb12334646e3f9bd0","total":{"billed_usd":"5.00","delta_usd":"1.00","recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}}','{"billed_days":{"ace052b4a8cc3a7cd5439c2aa381f7a0":"1378921517c19d10b329983b14dce971181277447724fc23ce8b456e90762cc9"},"postings":"7943e076f7c50a1af3c9ee665a448f9e0a089a1625e931b439f163720681dca8","reconciliations":{"rec_19cae6b660067e7f5cfc497931cb1fed8":"9a21b2be45633972dc144c62a1587b2c69eae54e25d2f1f2a4d99a6e5fee686d"}}','5a8ec3247a73f9ca8c0969dd17889307fc9ec27d11c3239f265c37a797b66a18','69aee9b236a85a23c52109eb1670a54f2c83322637463e629cd7258f9ccd4001','9c8a827a37b7bc17d1569a0a2df6d08e1d07e03e6a28f92c2fa84dc693b90fd9');
INSERT INTO "journal" VALUES('acme',16,1772452800000,'acme','request_reservation','key:peer:acme:them','rsv_ed83227b18989f34089fb5308a0515f4','{"authority_scope":"task:execute","currency":"USD","expires_at":"2026-03-02T18:00:00Z","from_operator":"them","max_amount":"3.00","period":"2026-03","request_id":"8a22211416b94f95b8a6df0574ebb84d","root_task_id":"task-123","state":"held","to_operator":"us"}','{"loans":{"rsv_ed83227b18989f34089fb5308a0515f4":"d759fe67143d442b77b67a32fda0603660073b9c4fa92ecc46dc1a2d455aec12"},"reservations":{"rsv_ed83227b18989f34089fb5308a0515f4":"d839ba7ccbfb9ee72a6d028542352ea1d46dd99091f320fde95152117cbd4220"},"statements":{"5580a48726090f8700f1efd015a26c65":"e8ef0043d87301ab9a2956fffc8c44c01e78d54d74b48f5eca5b6b73d18a675b"}}','a63a146306e6d224eadbc59cf2af5cb341ae5efad3178aefdd8ebe947324add9','9c8a827a37b7bc17d1569a0a2df6d08e1d07e03e6a28f92c2fa84dc693b90fd9','94eab1dbe2c43182502f812b48a51a7baab5279ee4f4161a016049346241ad00');
CREATE TABLE keys (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	secret_hash TEXT NOT NULL, 
	role TEXT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	operator_id TEXT, 
	label TEXT, 
	created_at BIGINT NOT NULL, 
	revoked_at BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "keys" VALUES('key_aa90341dd1f53449','acme',3,'5b38dd2113bcf581e0aa2de88fb60ca5c9339219da23c0c9279175e9582cf557','agent','acme/lab',NULL,NULL,NULL,1772452800000,NULL);
CREATE TABLE loans (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	peer TEXT NOT NULL, 
	lent BOOLEAN NOT NULL, 
	request TEXT, 
	task_id TEXT NOT NULL, 
	task_fingerprint TEXT, 
	created_at BIGINT NOT NULL, 
	decide_by BIGINT NOT NULL, 
	record TEXT, 
	signature TEXT, 
	envelope TEXT, 
	cap_check TEXT, 
	billed TEXT, 
	stalls_at BIGINT, 
	silent BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "loans" VALUES('rsv_ed83227b18989f34089fb5308a0515f4','acme',16,'acme','them',1,'{"authority_scope":"task:execute","currency":"USD","expires_at":"2026-03-02T18:00:00Z","from_operator":"them","max_amount":"3.00","period":"2026-03","request_id":"8a22211416b94f95b8a6df0574ebb84d","root_task_id":"task-123","to_operator":"us"}','cd1e57899c02fd41aa7c0aeefba7ce11',NULL,1772452800000,1772474400000,'{"authority_scope":"task:execute","cap_check":"fits","currency":"USD","envelope":{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","name":"shared","version":1},"expires_at":"2026-03-02T18:00:00Z","from_operator":"them","held_amount":"3.00","issued_at":"2026-03-02T12:00:00.000Z","issuer":"us","max_amount":"3.00","period":"2026-03","request_id":"8a22211416b94f95b8a6df0574ebb84d","requested_at":"2026-03-02T12:00:00.000Z","reservation_id":"rsv_ed83227b18989f34089fb5308a0515f4","root_task_id":"task-123","state":"held","to_operator":"us","type":"acceptance","version":1}','eyJhbGciOiJFUzI1NiIsImtpZCI6IllxZm5Pa2pQVVhDdnRZLWg3cV9FVUVOZkQtZzFrQ2tuLVFYYVF6LVdpcDgiLCJ0eXAiOiJKT1NFIn0.eyJhdXRob3JpdHlfc2NvcGUiOiJ0YXNrOmV4ZWN1dGUiLCJjYXBfY2hlY2siOiJmaXRzIiwiY3VycmVuY3kiOiJVU0QiLCJlbnZlbG9wZSI6eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJuYW1lIjoic2hhcmVkIiwidmVyc2lvbiI6MX0sImV4cGlyZXNfYXQiOiIyMDI2LTAzLTAyVDE4OjAwOjAwWiIsImZyb21fb3BlcmF0b3IiOiJ0aGVtIiwiaGVsZF9hbW91bnQiOiIzLjAwIiwiaXNzdWVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwiaXNzdWVyIjoidXMiLCJtYXhfYW1vdW50IjoiMy4wMCIsInBlcmlvZCI6IjIwMjYtMDMiLCJyZXF1ZXN0X2lkIjoiOGEyMjIxMTQxNmI5NGY5NWI4YTZkZjA1NzRlYmI4NGQiLCJyZXF1ZXN0ZWRfYXQiOiIyMDI2LTAzLTAyVDEyOjAwOjAwLjAwMFoiLCJyZXNlcnZhdGlvbl9pZCI6InJzdl9lZDgzMjI3YjE4OTg5ZjM0MDg5ZmI1MzA4YTA1MTVmNCIsInJvb3RfdGFza19pZCI6InRhc2stMTIzIiwic3RhdGUiOiJoZWxkIiwidG9fb3BlcmF0b3IiOiJ1cyIsInR5cGUiOiJhY2NlcHRhbmNlIiwidmVyc2lvbiI6MX0.Q3M07f0yi-O-KOqSckTTui3XqRco8lYVbPZmgG90MYGr2CD5U9Y2cFWVBFCao63E2A5RIoqbrKpaW7YaiXruJA','{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","name":"shared","operator_id":"us","org_id":"acme","period":"month","share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6IllxZm5Pa2pQVVhDdnRZLWg3cV9FVUVOZkQtZzFrQ2tuLVFYYVF6LVdpcDgiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.7UO17fUACrreBrspbJDXWKNyKuMqvnWmWFoUhsy1NFUcP_8_8zh012w5aB0Y0UOKZCMv8bddHXbgoR0IYvslDQ","type":"envelope","version":1}','{"limits":[{"held":"2.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"3.00","resets_at":"2026-03-31T18:30:00Z","spent":"0.5028001","status":"ok"},{"held":"2.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"3.00","resets_at":"2026-04-01T00:00:00Z","spent":"0.5028001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":"3.00","resets_at":null,"spent":"0.00","status":"ok","task_id":"task-123"}],"result":"fits"}',NULL,NULL,0);
CREATE TABLE orgs (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "orgs" VALUES('acme/lab','acme');
CREATE TABLE outbox (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	payload TEXT, 
	created_at BIGINT NOT NULL, 
	due_at BIGINT NOT NULL, 
	attempts BIGINT NOT NULL, 
	last_error TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "outbox" VALUES('36d7a4158c1247c253d25a3bfdde3e5a','acme','escalation','e6d31f9d249ad86a7f559cd65c58313b',1,'{"action":"escalate","id":"ab1c5f9326a68acb4ef6a41d7d760b75"}',1772452800000,1772452800000,0,NULL);
CREATE TABLE peers (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	url TEXT, 
	sealed TEXT, 
	keys TEXT, 
	retired_keys TEXT, 
	dropped_keys TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE policies (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	terms TEXT, 
	top_ups TEXT, 
	updated_at BIGINT NOT NULL, 
	updated_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "policies" VALUES('c6848d7993a44a241b422b076edf7ec8','acme',1,'acme','monthly','policy',1,'{"escalate_when":{"cost_exceeds_usd":"20.00"},"max_cost_usd_per_period":"100.00","mode":"enforce","period":"month","time_zone":"Asia/Kolkata","warn_at_percent":72.5}',NULL,1772452800000,'key:admin:acme:');
INSERT INTO "policies" VALUES('e8167ff01df3b82354e75e8c6eedbb32','acme',2,'acme','tasks','policy',1,'{"max_cost_usd_per_task":"30.00","mode":"enforce","period":"month","time_zone":"UTC","warn_at_percent":80.0}',NULL,1772452800000,'key:admin:acme:');
INSERT INTO "policies" VALUES('7ca41fd1c97f8c5a388ea7482fba467a','acme',6,'acme','shared','envelope',1,'{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","name":"shared","operator_id":"us","org_id":"acme","period":"month","share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6IllxZm5Pa2pQVVhDdnRZLWg3cV9FVUVOZkQtZzFrQ2tuLVFYYVF6LVdpcDgiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.7UO17fUACrreBrspbJDXWKNyKuMqvnWmWFoUhsy1NFUcP_8_8zh012w5aB0Y0UOKZCMv8bddHXbgoR0IYvslDQ","type":"envelope","version":1}',NULL,1772452800000,'key:admin:acme:');
CREATE TABLE postings (
	book TEXT NOT NULL, 
	sequence BIGINT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	loan_id TEXT, 
	from_operator TEXT, 
	to_operator TEXT, 
	envelope TEXT, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	errors BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	unpriced_commits BIGINT NOT NULL, 
	estimated_cost BIGINT NOT NULL, 
	event_id TEXT, 
	reservation_id TEXT, 
	PRIMARY KEY (book, sequence)
);
INSERT INTO "postings" VALUES('acme',2,7,'acme','Zoë 🤖
',NULL,NULL,'run-1','&reason.plan','plan',NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,100,7,0,1,0,0,0,0,'6a2979d0c9aef42415dfe8cffa5aa336',NULL);
INSERT INTO "postings" VALUES('acme',6,8,'acme','researcher',NULL,NULL,'run-1','&reason.plan','plan','openai',NULL,NULL,NULL,1770717600000,NULL,NULL,NULL,NULL,4000000000,0,0,1,0,0,0,0,'6a2979d0c9ae6702c929f1a13ab47a59',NULL);
INSERT INTO "postings" VALUES('acme',7,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,NULL,NULL,NULL,NULL,2800000,1100,0,1,0,0,0,0,'c3f8fa04422f59e35aa6cc7a23ea7b58',NULL);
INSERT INTO "postings" VALUES('acme',8,8,'acme/lab','researcher',NULL,NULL,'run-1','&reason.plan','plan',NULL,'house',NULL,'{"team":"a"}',1772452800000,NULL,NULL,NULL,NULL,0,0,0,1,0,0,0,0,'c3f8fa04422f4697d91e32ff07128ae7',NULL);
INSERT INTO "postings" VALUES('acme',9,11,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,750000000,0,0,0,0,0,0,0,NULL,'rsv_19cae6b66007403120b634249223c7611');
INSERT INTO "postings" VALUES('acme',10,12,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,-250000000,0,0,0,0,0,0,0,NULL,'rsv_19cae6b66007403120b634249223c7611');
INSERT INTO "postings" VALUES('acme',12,15,'acme',NULL,NULL,NULL,NULL,NULL,NULL,'openai',NULL,'main',NULL,1770724800000,NULL,NULL,NULL,NULL,1000000000,0,0,0,0,0,0,0,NULL,NULL);
CREATE TABLE prices (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	model TEXT NOT NULL, 
	since BIGINT, 
	version BIGINT NOT NULL, 
	terms TEXT, 
	updated_at BIGINT NOT NULL, 
	updated_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "prices" VALUES('cc55907107c416d21dc8ca21c252ab76','acme',4,'acme','house',NULL,1,'{"input_mtok":"2.00","model":"house","output_mtok":"8.00"}',1772452800000,'key:admin:acme:');
CREATE TABLE push_configs (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE reconciliations (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	billing_account TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	result TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "reconciliations" VALUES('rec_19cae6b660067e7f5cfc497931cb1fed8','acme',15,'acme','main',1772452800000,'{"adjusted_usd":"1.00","applied":true,"billing_account":"main","buckets":[{"applied":true,"billed_usd":"5.00","closed":true,"day":"2026-02-10","delta_usd":"1.00","model":null,"recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}],"created_at":"2026-03-02T12:00:00Z","created_by":"key:admin:acme:","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"c89b7569e2ac40009b8df2e3a08adfc773c9cb52997985b47ee42f62af36cf64"}],"org_id":"acme","reconciliation_id":"rec_19cae6b660067e7f5cfc497931cb1fed8","status":"underreported","total":{"billed_usd":"5.00","delta_usd":"1.00","recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}}');
CREATE TABLE reservations (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	goal_id TEXT, 
	task_id TEXT, 
	trace_id TEXT, 
	capability TEXT, 
	operation TEXT, 
	provider TEXT, 
	model TEXT, 
	billing_account TEXT, 
	tags TEXT, 
	at BIGINT NOT NULL, 
	loan_id TEXT, 
	from_operator TEXT, 
	to_operator TEXT, 
	envelope TEXT, 
	parent_id TEXT, 
	state TEXT NOT NULL, 
	reason TEXT, 
	status TEXT, 
	escalation_id TEXT, 
	granted BOOLEAN NOT NULL, 
	late BOOLEAN NOT NULL, 
	price TEXT, 
	grantees TEXT, 
	pointers TEXT, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	ended_at BIGINT, 
	committed_at BIGINT, 
	reserved_cost BIGINT, 
	reserved_tokens BIGINT, 
	reserved_compute_ms BIGINT, 
	commit_cost BIGINT, 
	commit_tokens BIGINT, 
	commit_compute_ms BIGINT, 
	beneath_cost BIGINT NOT NULL, 
	beneath_tokens BIGINT NOT NULL, 
	beneath_compute_ms BIGINT NOT NULL, 
	nested_cost BIGINT NOT NULL, 
	nested_tokens BIGINT NOT NULL, 
	nested_compute_ms BIGINT NOT NULL, 
	priced_parts BIGINT NOT NULL, 
	unpriced_parts BIGINT NOT NULL, 
	estimated_parts BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT holds_are_open CHECK (state != 'held' OR (granted AND ended_at IS NULL)), 
	CONSTRAINT reservations_never_negative CHECK (reserved_cost >= 0 AND reserved_tokens >= 0 AND reserved_compute_ms >= 0 AND commit_cost >= 0 AND commit_tokens >= 0 AND commit_compute_ms >= 0 AND beneath_cost >= 0 AND beneath_tokens >= 0 AND beneath_compute_ms >= 0 AND nested_cost >= 0 AND nested_tokens >= 0 AND nested_compute_ms >= 0)
);
INSERT INTO "reservations" VALUES('rsv_19cae6b6600cc0cc064cda972c2ceb865','acme',12,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,NULL,'held',NULL,NULL,NULL,1,0,NULL,NULL,NULL,1772452800000,1772453100000,NULL,NULL,2500000000,NULL,NULL,NULL,NULL,NULL,500000000,0,0,0,0,0,1,0,0);
INSERT INTO "reservations" VALUES('rsv_19cae6b66007403120b634249223c7611','acme',12,'acme','writer',NULL,'report',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,'rsv_19cae6b6600cc0cc064cda972c2ceb865','committed',NULL,NULL,NULL,1,0,NULL,NULL,NULL,1772452800000,1772453100000,1772452800000,1772452800000,1000000000,NULL,NULL,500000000,NULL,NULL,0,0,0,0,0,0,0,0,0);
INSERT INTO "reservations" VALUES('rsv_19cae6b6600726b43b22edfd38f11408f','acme',14,'acme',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1772452800000,NULL,NULL,NULL,NULL,NULL,'pending_approval',NULL,NULL,'019cae6b-6600-7fab-8410-5c41122b9ee1',0,0,NULL,NULL,NULL,1772452800000,1772456400000,NULL,NULL,25000000000,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0);
INSERT INTO "reservations" VALUES('rsv_ed83227b18989f34089fb5308a0515f4','acme',16,'acme',NULL,NULL,'task-123',NULL,NULL,'task:execute',NULL,NULL,NULL,NULL,1772452800000,'rsv_ed83227b18989f34089fb5308a0515f4','them',NULL,'shared',NULL,'held',NULL,'accepted',NULL,1,0,NULL,NULL,NULL,1772452800000,1772474400000,NULL,NULL,3000000000,NULL,NULL,NULL,NULL,NULL,0,0,0,0,0,0,0,0,0);
CREATE TABLE rollups (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	compute_ms BIGINT NOT NULL, 
	events BIGINT NOT NULL, 
	errors BIGINT NOT NULL, 
	unpriced_events BIGINT NOT NULL, 
	unpriced_commits BIGINT NOT NULL, 
	estimated_cost BIGINT NOT NULL, 
	org_id TEXT NOT NULL, 
	agent_id TEXT, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "rollups" VALUES('19cae6b6600-dbba0-1369218065710350270556e91c4d2edf','acme',100,7,0,1,0,0,0,0,'acme','Zoë 🤖
',1772452800000);
INSERT INTO "rollups" VALUES('19c46fe5900-dbba0-12699f753d3a5e4ad2975c46018acb0b','acme',4000000000,0,0,1,0,0,0,0,'acme','researcher',1770717600000);
INSERT INTO "rollups" VALUES('19cae6b6600-dbba0-c2f6cb971913240ab77104bac78bfb1c','acme',2800000,1100,0,2,0,0,0,0,'acme/lab','researcher',1772452800000);
INSERT INTO "rollups" VALUES('19cae6b6600-dbba0-b1237e9376ba8dbe8402511cb60e20e2','acme',500000000,0,0,0,0,0,0,0,'acme','writer',1772452800000);
INSERT INTO "rollups" VALUES('19c476c3600-dbba0-05ccb6272c4c29048dc37060b56041b0','acme',1000000000,0,0,0,0,0,0,0,'acme',NULL,1770724800000);
CREATE TABLE sessions (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE signing_keys (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	jwk TEXT, 
	sealed TEXT, 
	chain TEXT, 
	created_at BIGINT NOT NULL, 
	revoked BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "signing_keys" VALUES('YqfnOkjPUXCvtY-h7q_EUENfD-g1kCkn-QXaQz-Wip8','default',1,'{"alg":"ES256","crv":"P-256","kid":"YqfnOkjPUXCvtY-h7q_EUENfD-g1kCkn-QXaQz-Wip8","kty":"EC","use":"sig","x":"lI_d8ubBFo6Bvl1uUe3_Kw6y0a2BT2mfuQ8A9kptgCU","y":"8zdVeiuNK-UV0zTZ3I1-AlrmWmB8BfGAyO2k8ndMpfc"}','gAAAAABrL3ho2unicfdFBDKResTJU5EFELQnZ-6TJkDC672liHlqpTm4yahgHhyHePFCQF8asSLQMZH1H7iaP8dpTLjbeVagOEIANU_5jx1uTCygQm_D7hzz9HuxND_AfZbKE2VridO0NaqBwV2mnsTbv8a2kxD16uws9nXfPCm18ydQ7v-__imEVO3jM6zY1AU8FI9IJllIdRzBmWhhZjhi5lqJgcBmz4o08SJCznqe_iEQQ6Rux05wem89tz5nSvuGRKWOunn2474ryMrvUw01xPFbSfvMGpDqKU6OIZHdJfWBo4XvVVuYbpEcFL0g_2uSr_zjfo0e','[]',1772452800000,0);
CREATE TABLE spendbook_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT spendbook_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "spendbook_version" VALUES('0001');
CREATE TABLE statements (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	subject TEXT NOT NULL, 
	issuer TEXT NOT NULL, 
	type TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	record TEXT, 
	signature TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "statements" VALUES('5580a48726090f8700f1efd015a26c65','acme',16,'rsv_ed83227b18989f34089fb5308a0515f4','us','acceptance',1,'{"authority_scope":"task:execute","cap_check":"fits","currency":"USD","envelope":{"approved_at":"2026-03-02T12:00:00.000Z","approved_by":"key:admin:acme:","cap":"80.00","name":"shared","version":1},"expires_at":"2026-03-02T18:00:00Z","from_operator":"them","held_amount":"3.00","issued_at":"2026-03-02T12:00:00.000Z","issuer":"us","max_amount":"3.00","period":"2026-03","request_id":"8a22211416b94f95b8a6df0574ebb84d","requested_at":"2026-03-02T12:00:00.000Z","reservation_id":"rsv_ed83227b18989f34089fb5308a0515f4","root_task_id":"task-123","state":"held","to_operator":"us","type":"acceptance","version":1}','eyJhbGciOiJFUzI1NiIsImtpZCI6IllxZm5Pa2pQVVhDdnRZLWg3cV9FVUVOZkQtZzFrQ2tuLVFYYVF6LVdpcDgiLCJ0eXAiOiJKT1NFIn0.eyJhdXRob3JpdHlfc2NvcGUiOiJ0YXNrOmV4ZWN1dGUiLCJjYXBfY2hlY2siOiJmaXRzIiwiY3VycmVuY3kiOiJVU0QiLCJlbnZlbG9wZSI6eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJuYW1lIjoic2hhcmVkIiwidmVyc2lvbiI6MX0sImV4cGlyZXNfYXQiOiIyMDI2LTAzLTAyVDE4OjAwOjAwWiIsImZyb21fb3BlcmF0b3IiOiJ0aGVtIiwiaGVsZF9hbW91bnQiOiIzLjAwIiwiaXNzdWVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwiaXNzdWVyIjoidXMiLCJtYXhfYW1vdW50IjoiMy4wMCIsInBlcmlvZCI6IjIwMjYtMDMiLCJyZXF1ZXN0X2lkIjoiOGEyMjIxMTQxNmI5NGY5NWI4YTZkZjA1NzRlYmI4NGQiLCJyZXF1ZXN0ZWRfYXQiOiIyMDI2LTAzLTAyVDEyOjAwOjAwLjAwMFoiLCJyZXNlcnZhdGlvbl9pZCI6InJzdl9lZDgzMjI3YjE4OTg5ZjM0MDg5ZmI1MzA4YTA1MTVmNCIsInJvb3RfdGFza19pZCI6InRhc2stMTIzIiwic3RhdGUiOiJoZWxkIiwidG9fb3BlcmF0b3IiOiJ1cyIsInR5cGUiOiJhY2NlcHRhbmNlIiwidmVyc2lvbiI6MX0.Q3M07f0yi-O-KOqSckTTui3XqRco8lYVbPZmgG90MYGr2CD5U9Y2cFWVBFCao63E2A5RIoqbrKpaW7YaiXruJA',1772452800000);
CREATE TABLE tasks (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	service TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	context_id TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	operation TEXT NOT NULL, 
	record_id TEXT, 
	state TEXT NOT NULL, 
	summary TEXT, 
	result TEXT, 
	updated_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "tasks" VALUES('904ffc6eff405ffa33cc46697f01e054','acme','telemetry','key:admin:acme:','904ffc6eff405ffa33cc46697f01e054','baee835555061ae3e9974be39824541341ac0d3472e2fe4a9e68f5e95455bf41','set_policy','c6848d7993a44a241b422b076edf7ec8','completed','Policy ''monthly'' of acme is at version 1.','{"escalate_when":{"cost_exceeds_usd":"20.00"},"limits":[{"held":"0.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":0.0,"policy":"monthly","policy_version":1,"remaining":"100.00","requested":null,"resets_at":"2026-03-31T18:30:00Z","spent":"0.00","status":"ok"}],"max_cost_usd_per_period":"100.00","mode":"enforce","name":"monthly","org_id":"acme","period":"month","receipt":{"book":"acme","hash":"ce5e34dd5a46bb386f660b8f73888c7e58b1897615c6c7959fb95e588c7280a3","sequence":1},"time_zone":"Asia/Kolkata","updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:","version":1,"warn_at_percent":72.5,"warnings":["No key or spend matches this policy yet; check the names in it"]}',1772452800000);
INSERT INTO "tasks" VALUES('c1e4363c1ca3b3c857a9b28aa9fba61d','acme','telemetry','key:admin:acme:','c1e4363c1ca3b3c857a9b28aa9fba61d','0e2de9cdb66710dd88e6c557f3e78a67a62a7f301cfade977c0e1963fd2f4ed9','set_policy','e8167ff01df3b82354e75e8c6eedbb32','completed','Policy ''tasks'' of acme is at version 1.','{"limits":[{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":null,"resets_at":null,"spent":"0.00","status":"ok"}],"max_cost_usd_per_task":"30.00","mode":"enforce","name":"tasks","org_id":"acme","period":"month","receipt":{"book":"acme","hash":"95e110beb60fc8067aaef16df4ee152ad13acf75f2784f62359fd1c19e624984","sequence":2},"time_zone":"UTC","updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:","version":1,"warn_at_percent":80.0,"warnings":["No key or spend matches this policy yet; check the names in it"]}',1772452800000);
INSERT INTO "tasks" VALUES('b9f43769bbe8a2f6bb53f838693e46ee','acme','telemetry','key:admin:acme:','b9f43769bbe8a2f6bb53f838693e46ee','0bf32d44073e407f034b8f0321f31fb89a36469905b71f21d70bc595488ed351','create_key','key_aa90341dd1f53449','completed','Key key_aa90341dd1f53449 is active.','{"created_at":"2026-03-02T12:00:00Z","key_id":"key_aa90341dd1f53449","org_id":"acme/lab","receipt":{"book":"acme","hash":"8703ca13220e0aa1f687d9a6ab8f3568bb2607493ea55f57689cb7f325bc3874","sequence":3},"revoked_at":null,"role":"agent"}',1772452800000);
INSERT INTO "tasks" VALUES('1afad53f2c4276ec2ce6294eadf58ed5','acme','telemetry','key:admin:acme:','1afad53f2c4276ec2ce6294eadf58ed5','1fa0ac07c30367dea4c46070fc7e77a10ddfa8fe960554d63cf297635b35caf7','set_price','cc55907107c416d21dc8ca21c252ab76','completed','The price of ''house'' in acme is at version 1.','{"input_mtok":"2.00","model":"house","org_id":"acme","output_mtok":"8.00","price_id":"cc55907107c416d21dc8ca21c252ab76","receipt":{"book":"acme","hash":"5b930dba05ee18471583d29505bd460a5e5c2e383f56ff83ec10d2074429e811","sequence":4},"since":null,"updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:","version":1}',1772452800000);
INSERT INTO "tasks" VALUES('949e0ce788d3299c6686bcdef09d6610','acme','telemetry','key:admin:acme:','949e0ce788d3299c6686bcdef09d6610','5d572bb0a840f41daa50e985686403543f8ef2ff7449174b59de00935238ff6b','set_account','04365a7a68f72c22bb71995154826e29','completed','''main'' is an account of acme with openai.','{"name":"main","operator_id":"us","org_id":"acme","provider":"openai","receipt":{"book":"acme","hash":"b66c99693d69d577df66aad0e5bfb3ba9f5ed194594e9f5546a7a9d72a3ff3b2","sequence":5},"updated_at":"2026-03-02T12:00:00Z","updated_by":"key:admin:acme:"}',1772452800000);
INSERT INTO "tasks" VALUES('d9a05d5a55c5c53a64a559a79b3cbb60','acme','telemetry','key:admin:acme:','d9a05d5a55c5c53a64a559a79b3cbb60','45cac936aff3c75cdae90e900af3891eee36a41f410a5dd7a60e336d2296ceb8','publish_envelope','7ca41fd1c97f8c5a388ea7482fba467a','completed','Envelope ''shared'' of acme is at version 1.','{"approved_at":"2026-03-02T12:00:00Z","approved_by":"key:admin:acme:","cap":"80.00","currency":"USD","limits":[{"held":"0.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":0.0,"policy":"shared","policy_version":1,"remaining":"80.00","requested":null,"resets_at":"2026-04-01T00:00:00Z","spent":"0.00","status":"ok"}],"name":"shared","operator_id":"us","org_id":"acme","period":"month","receipt":{"book":"acme","hash":"243e281c3fb0eae6136712d7b540109e2e7583d83ee6534b1b5bb86f87f7e6a7","sequence":6},"reserved_first_share":null,"share_work":true,"signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6IllxZm5Pa2pQVVhDdnRZLWg3cV9FVUVOZkQtZzFrQ2tuLVFYYVF6LVdpcDgiLCJ0eXAiOiJKT1NFIn0.eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJjdXJyZW5jeSI6IlVTRCIsIm5hbWUiOiJzaGFyZWQiLCJvcGVyYXRvcl9pZCI6InVzIiwib3JnX2lkIjoiYWNtZSIsInBlcmlvZCI6Im1vbnRoIiwic2hhcmVfd29yayI6dHJ1ZSwidHlwZSI6ImVudmVsb3BlIiwidmVyc2lvbiI6MX0.7UO17fUACrreBrspbJDXWKNyKuMqvnWmWFoUhsy1NFUcP_8_8zh012w5aB0Y0UOKZCMv8bddHXbgoR0IYvslDQ","version":1}',1772452800000);
INSERT INTO "tasks" VALUES('02d3516fc5596c57dc1f172545fe5a05','acme','telemetry','key:admin:acme:','02d3516fc5596c57dc1f172545fe5a05','a16c5bb7d3e24db000e744dfd6225243aad49347be901cc98c9d080ccd978a4f','emit',NULL,'completed','Accepted 1 event; 0 duplicates, 0 rejected.','{"accepted":1,"duplicates":0,"receipt":{"book":"acme","hash":"d2a9f7099692b429d78ac9bddce883d4072a2f757f6ba82d1c9e26840cac89f8","sequence":7},"rejected":[]}',1772452800000);
INSERT INTO "tasks" VALUES('06d765e19bc895a37c7f3cd9d28ca17a','acme','telemetry','key:admin:acme:','06d765e19bc895a37c7f3cd9d28ca17a','133737f7347a1ebb9d5c552d8c0fd0421b87457d88b523aace03e57b7536b594','emit',NULL,'completed','Accepted 3 events; 0 duplicates, 0 rejected.','{"accepted":3,"duplicates":0,"receipt":{"book":"acme","hash":"e672f2027e919ec2c0b92839df89ad42e23258be63f9da22faec91e311cacd18","sequence":8},"rejected":[]}',1772452800000);
INSERT INTO "tasks" VALUES('5b8e7ce53e93e01a6a4c78b6a382c09c','acme','telemetry','key:admin:acme:','5b8e7ce53e93e01a6a4c78b6a382c09c','4b8298538b60767f5cdb3f7eca0d46f1d152404cea40035d84b8741017ea9585','reserve','rsv_19cae6b6600cc0cc064cda972c2ceb865','completed','Reservation rsv_19cae6b6600cc0cc064cda972c2ceb865 for $2.50 is held.','{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"limits":[{"held":"2.50","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"2.50","resets_at":"2026-03-31T18:30:00Z","spent":"0.0028001","status":"ok"},{"held":"2.50","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"2.50","resets_at":"2026-04-01T00:00:00Z","spent":"0.0028001","status":"ok"},{"held":"2.50","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":8.33,"policy":"tasks","policy_version":1,"remaining":"27.50","requested":"2.50","resets_at":null,"spent":"0.00","status":"ok","task_id":"report"}],"org_id":"acme","overrun_usd":"0.00","receipt":{"book":"acme","hash":"9e4a002151a1ba7b1872ede915f8be683d61a220d3a41bb7c64719a0665b5c3c","sequence":9},"remaining":{"cost_usd":"2.50"},"reservation_id":"rsv_19cae6b6600cc0cc064cda972c2ceb865","reserved":{"cost_usd":"2.50"},"spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"held","task_id":"report"}',1772452800000);
INSERT INTO "tasks" VALUES('b3a3c4698b737a37931b2bcee0b88517','acme','telemetry','key:admin:acme:','b3a3c4698b737a37931b2bcee0b88517','775f41dd80f0a851675a94aa362c3678568ef7f4e4554287e8de9200169ac206','reserve','rsv_19cae6b66007403120b634249223c7611','completed','Reservation rsv_19cae6b66007403120b634249223c7611 for $1.00 is held.','{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"limits":[{"held":"1.00","limit":"parent_cost_usd","max":"2.50","org_id":"acme","percent_used":40.0,"policy":null,"policy_version":null,"remaining":"1.50","requested":"1.00","resets_at":null,"spent":"0.00","status":"ok"}],"org_id":"acme","overrun_usd":"0.00","parent_reservation_id":"rsv_19cae6b6600cc0cc064cda972c2ceb865","receipt":{"book":"acme","hash":"d3b778898b01d365226d442421222431267aedf9dcf90337aaa940de8ad5357d","sequence":10},"remaining":{"cost_usd":"1.00"},"reservation_id":"rsv_19cae6b66007403120b634249223c7611","reserved":{"cost_usd":"1.00"},"spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"held","task_id":"report"}',1772452800000);
INSERT INTO "tasks" VALUES('0ea4b6cc120f148178841badbd048fe4','acme','telemetry','key:admin:acme:','0ea4b6cc120f148178841badbd048fe4','1cbe97476f8cac3fe703fb6dfeb727ae611e29aae2588f5a1ac7ed22748906e3','commit','rsv_19cae6b66007403120b634249223c7611','completed','Reservation rsv_19cae6b66007403120b634249223c7611 at $0.75 is committed.','{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"org_id":"acme","overrun_usd":"0.00","parent_reservation_id":"rsv_19cae6b6600cc0cc064cda972c2ceb865","receipt":{"book":"acme","hash":"3563e77af80973370577e74b2507884a7b7db1fb23c123fee20e466703ce6799","sequence":11},"remaining":{"cost_usd":"0.00"},"reservation_id":"rsv_19cae6b66007403120b634249223c7611","reserved":{"cost_usd":"1.00"},"spent":{"compute_ms":0,"cost_usd":"0.75","tokens":0},"state":"committed","task_id":"report"}',1772452800000);
INSERT INTO "tasks" VALUES('fc6b0cba81210c3d99616f6f1178c61a','acme','telemetry','key:admin:acme:','fc6b0cba81210c3d99616f6f1178c61a','7f9658aad661b66a8e6ae83623bd8d8a9d5ec80f26ddb2c65ac32e416a28e1c5','correct','rsv_19cae6b66007403120b634249223c7611','completed','Corrected the reservation.','{"receipt":{"book":"acme","hash":"60fd95f239a8c252d98b2e964df6b59061935a511d3d73074367de959a9009a7","sequence":12},"reservation":{"agent_id":"writer","created_at":"2026-03-02T12:00:00Z","estimated":false,"expires_at":"2026-03-02T12:05:00Z","late":false,"org_id":"acme","overrun_usd":"0.00","parent_reservation_id":"rsv_19cae6b6600cc0cc064cda972c2ceb865","remaining":{"cost_usd":"0.00"},"reservation_id":"rsv_19cae6b66007403120b634249223c7611","reserved":{"cost_usd":"1.00"},"spent":{"compute_ms":0,"cost_usd":"0.50","tokens":0},"state":"committed","task_id":"report"}}',1772452800000);
INSERT INTO "tasks" VALUES('b0aad1d9ded49574a814e39909cccdb1','acme','telemetry','key:admin:acme:','b0aad1d9ded49574a814e39909cccdb1','f07e0aaeb1ca9bc3d9e012de878b6701c56ea8e56922f25d8a6805ce0a71091f','budget_check',NULL,'completed','Proceed: 3 limits checked.','{"approaching":false,"exceeded":false,"limits":[{"held":"2.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"1.00","resets_at":"2026-03-31T18:30:00Z","spent":"0.5028001","status":"ok"},{"held":"2.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"1.00","resets_at":"2026-04-01T00:00:00Z","spent":"0.5028001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":"1.00","resets_at":null,"spent":"0.00","status":"ok","task_id":"rsv_19cae6b660084dcd34ba0d1a9648649e6"}],"receipt":{"book":"acme","hash":"79a7ace050e9c4520fcdf825b46db40bb6f5315da42dcc856223d7967c67ddc4","sequence":13},"recommended_action":"proceed"}',1772452800000);
INSERT INTO "tasks" VALUES('99bfd503ba25a71a3a0bb69920797fa5','acme','telemetry','key:admin:acme:','99bfd503ba25a71a3a0bb69920797fa5','075beb139c655a8af89ff727e8bdd99e77eed499476b0df87972cd95bd90a550','reserve','rsv_19cae6b6600726b43b22edfd38f11408f','auth_required','Reservation rsv_19cae6b6600726b43b22edfd38f11408f for $25.00 is pending approval: a person decides on escalation 019cae6b-6600-7fab-8410-5c41122b9ee1.','{"created_at":"2026-03-02T12:00:00Z","escalation_id":"019cae6b-6600-7fab-8410-5c41122b9ee1","estimated":false,"expires_at":"2026-03-02T13:00:00Z","late":false,"limits":[{"held":"2.00","limit":"max_cost_usd_per_period","max":"100.00","org_id":"acme","percent_used":2.5,"policy":"monthly","policy_version":1,"remaining":"97.4971999","requested":"25.00","resets_at":"2026-03-31T18:30:00Z","spent":"0.5028001","status":"ok"},{"held":"2.00","limit":"cap","max":"80.00","org_id":"acme","percent_used":3.13,"policy":"shared","policy_version":1,"remaining":"77.4971999","requested":"25.00","resets_at":"2026-04-01T00:00:00Z","spent":"0.5028001","status":"ok"},{"held":"0.00","limit":"max_cost_usd_per_task","max":"30.00","org_id":"acme","percent_used":0.0,"policy":"tasks","policy_version":1,"remaining":"30.00","requested":"25.00","resets_at":null,"spent":"0.00","status":"approaching","task_id":"rsv_19cae6b6600726b43b22edfd38f11408f"}],"org_id":"acme","overrun_usd":"0.00","receipt":{"book":"acme","hash":"69aee9b236a85a23c52109eb1670a54f2c83322637463e629cd7258f9ccd4001","sequence":14},"remaining":{"cost_usd":"0.00"},"reservation_id":"rsv_19cae6b6600726b43b22edfd38f11408f","reserved":{"cost_usd":"25.00"},"spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"pending_approval"}',1772452800000);
INSERT INTO "tasks" VALUES('9bf263a6aeced2f157e27fe0bb583dab','acme','telemetry','key:admin:acme:','9bf263a6aeced2f157e27fe0bb583dab','5a8ec3247a73f9ca8c0969dd17889307fc9ec27d11c3239f265c37a797b66a18','reconcile','rec_19cae6b660067e7f5cfc497931cb1fed8','completed','Billed $5.00, recorded $4.00: underreported. Applied: spend moved by $1.00.','{"adjusted_usd":"1.00","applied":true,"billing_account":"main","buckets":[{"applied":true,"billed_usd":"5.00","closed":true,"day":"2026-02-10","delta_usd":"1.00","model":null,"recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}],"created_at":"2026-03-02T12:00:00Z","created_by":"key:admin:acme:","exports":[{"format":"FOCUS CSV","name":"file-0","sha256":"c89b7569e2ac40009b8df2e3a08adfc773c9cb52997985b47ee42f62af36cf64"}],"org_id":"acme","receipt":{"book":"acme","hash":"9c8a827a37b7bc17d1569a0a2df6d08e1d07e03e6a28f92c2fa84dc693b90fd9","sequence":15},"reconciliation_id":"rec_19cae6b660067e7f5cfc497931cb1fed8","status":"underreported","total":{"billed_usd":"5.00","delta_usd":"1.00","recorded_usd":"4.00","status":"underreported","unreported_usd":"1.00"}}',1772452800000);
INSERT INTO "tasks" VALUES('cd1e57899c02fd41aa7c0aeefba7ce11','acme','telemetry','key:peer:acme:them','cd1e57899c02fd41aa7c0aeefba7ce11','a63a146306e6d224eadbc59cf2af5cb341ae5efad3178aefdd8ebe947324add9','request_reservation','rsv_ed83227b18989f34089fb5308a0515f4','completed','Reservation rsv_ed83227b18989f34089fb5308a0515f4 for $3.00 is held.','{"authority_scope":"task:execute","created_at":"2026-03-02T12:00:00Z","currency":"USD","envelope":"shared","estimated":false,"expires_at":"2026-03-02T18:00:00Z","from_operator":"them","late":false,"max_amount":"3.00","operation":"task:execute","org_id":"acme","overrun_usd":"0.00","period":"2026-03","receipt":{"book":"acme","hash":"94eab1dbe2c43182502f812b48a51a7baab5279ee4f4161a016049346241ad00","sequence":16},"remaining":{"cost_usd":"3.00"},"request_id":"8a22211416b94f95b8a6df0574ebb84d","reservation_id":"rsv_ed83227b18989f34089fb5308a0515f4","reserved":{"cost_usd":"3.00"},"root_task_id":"task-123","signature":"eyJhbGciOiJFUzI1NiIsImtpZCI6IllxZm5Pa2pQVVhDdnRZLWg3cV9FVUVOZkQtZzFrQ2tuLVFYYVF6LVdpcDgiLCJ0eXAiOiJKT1NFIn0.eyJhdXRob3JpdHlfc2NvcGUiOiJ0YXNrOmV4ZWN1dGUiLCJjYXBfY2hlY2siOiJmaXRzIiwiY3VycmVuY3kiOiJVU0QiLCJlbnZlbG9wZSI6eyJhcHByb3ZlZF9hdCI6IjIwMjYtMDMtMDJUMTI6MDA6MDAuMDAwWiIsImFwcHJvdmVkX2J5Ijoia2V5OmFkbWluOmFjbWU6IiwiY2FwIjoiODAuMDAiLCJuYW1lIjoic2hhcmVkIiwidmVyc2lvbiI6MX0sImV4cGlyZXNfYXQiOiIyMDI2LTAzLTAyVDE4OjAwOjAwWiIsImZyb21fb3BlcmF0b3IiOiJ0aGVtIiwiaGVsZF9hbW91bnQiOiIzLjAwIiwiaXNzdWVkX2F0IjoiMjAyNi0wMy0wMlQxMjowMDowMC4wMDBaIiwiaXNzdWVyIjoidXMiLCJtYXhfYW1vdW50IjoiMy4wMCIsInBlcmlvZCI6IjIwMjYtMDMiLCJyZXF1ZXN0X2lkIjoiOGEyMjIxMTQxNmI5NGY5NWI4YTZkZjA1NzRlYmI4NGQiLCJyZXF1ZXN0ZWRfYXQiOiIyMDI2LTAzLTAyVDEyOjAwOjAwLjAwMFoiLCJyZXNlcnZhdGlvbl9pZCI6InJzdl9lZDgzMjI3YjE4OTg5ZjM0MDg5ZmI1MzA4YTA1MTVmNCIsInJvb3RfdGFza19pZCI6InRhc2stMTIzIiwic3RhdGUiOiJoZWxkIiwidG9fb3BlcmF0b3IiOiJ1cyIsInR5cGUiOiJhY2NlcHRhbmNlIiwidmVyc2lvbiI6MX0.Q3M07f0yi-O-KOqSckTTui3XqRco8lYVbPZmgG90MYGr2CD5U9Y2cFWVBFCao63E2A5RIoqbrKpaW7YaiXruJA","spent":{"compute_ms":0,"cost_usd":"0.00","tokens":0},"state":"held","status":"accepted","task_id":"task-123","to_operator":"us"}',1772452800000);
CREATE TABLE webhooks (
	id TEXT NOT NULL, 
	book TEXT NOT NULL, 
	entry BIGINT NOT NULL, 
	sealed TEXT, 
	PRIMARY KEY (id)
);
CREATE UNIQUE INDEX accounts_by_name ON accounts (book, name);
CREATE INDEX cases_by_time ON cases (book, created_at);
CREATE INDEX cases_open ON cases (expires_at) WHERE ended_at IS NULL;
CREATE INDEX checks_by_time ON checks (book, at);
CREATE INDEX checks_by_trace ON checks (book, trace_id);
CREATE INDEX counters_by_series ON counters (series, window_start);
CREATE INDEX escalations_by_time ON escalations (book, created_at);
CREATE INDEX escalations_by_trace ON escalations (book, trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX escalations_open ON escalations (book, queue) WHERE ended_at IS NULL;
CREATE INDEX events_by_call_key ON events (call_key) WHERE call_key IS NOT NULL;
CREATE UNIQUE INDEX events_by_id ON events (id);
CREATE INDEX events_by_parent_key ON events (parent_key) WHERE parent_key IS NOT NULL;
CREATE INDEX events_by_span_key ON events (span_key) WHERE span_key IS NOT NULL;
CREATE INDEX events_by_time ON events (book, at, sequence);
CREATE INDEX events_by_trace ON events (book, trace_id, at, sequence);
CREATE INDEX journal_by_time ON journal (book, at, sequence);
CREATE INDEX journal_of_policies ON journal (book, operation, at, sequence) WHERE operation = 'set_policy' OR operation = 'delete_policy';
CREATE UNIQUE INDEX keys_by_secret ON keys (secret_hash);
CREATE INDEX loans_by_time ON loans (book, created_at);
CREATE INDEX loans_by_work ON loans (task_fingerprint) WHERE task_fingerprint IS NOT NULL;
CREATE INDEX loans_due ON loans (book, stalls_at) WHERE stalls_at IS NOT NULL;
CREATE INDEX loans_silent ON loans (book, peer) WHERE silent;
CREATE INDEX outbox_by_due ON outbox (kind, due_at);
CREATE INDEX outbox_by_lane ON outbox (lane, sequence);
CREATE UNIQUE INDEX policies_by_name ON policies (book, org_id, name, kind);
CREATE INDEX postings_by_time ON postings (book, at);
CREATE INDEX adjustments_by_time ON postings (book, at) WHERE event_id IS NULL AND reservation_id IS NULL;
CREATE INDEX prices_by_book ON prices (book);
CREATE INDEX push_configs_by_task ON push_configs (task_id);
CREATE INDEX reconciliations_by_time ON reconciliations (book, created_at);
CREATE INDEX reservations_by_time ON reservations (book, created_at);
CREATE INDEX reservations_by_trace ON reservations (book, trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX reservations_open ON reservations (book, expires_at) WHERE ended_at IS NULL;
CREATE INDEX rollups_by_time ON rollups (book, at);
CREATE INDEX hourly_rollups_by_time ON hourly_rollups (book, at);
CREATE INDEX checkpoints_by_issuer ON statements (issuer, at) WHERE type = 'checkpoint';
CREATE INDEX statements_by_subject ON statements (subject, version);
CREATE INDEX tasks_by_owner ON tasks (owner, updated_at) WHERE result IS NOT NULL;
COMMIT;
